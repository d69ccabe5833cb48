"""Times our smooth surfaces beside VTK's surface nets, which 3D Slicer offers.

Usage: surfaces.py SURFACES_BENCH
"""

import statistics
import subprocess
import sys
import tempfile
import time

from vtkmodules.vtkCommonCore import vtkSMPTools
from vtkmodules.vtkFiltersCore import vtkSurfaceNets3D
from vtkmodules.vtkIOImage import vtkNIFTIImageReader


def seconds_of_nets(labels: object) -> float:
    nets = vtkSurfaceNets3D()
    nets.SetInputData(labels)
    nets.GenerateLabels(100, 1, 100)
    start = time.perf_counter()
    nets.Update()
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.argv[1], "cpu", f"{folder}/labels.nii"], check=True)
        reader = vtkNIFTIImageReader()
        reader.SetFileName(f"{folder}/labels.nii")
        reader.Update()
    vtkSMPTools.SetBackend("TBB")
    times = [seconds_of_nets(reader.GetOutput()) for _ in range(6)][1:]
    print(
        f"vtkSurfaceNets3D on {vtkSMPTools.GetBackend()}: {1e3 * statistics.median(times):.1f} ms"
    )


if __name__ == "__main__":
    main()
