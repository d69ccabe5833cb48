"""Installs a build, moves it, and runs it from there. Usage: install_test.py BUILD"""

import os
import re
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import pydicom

BUILD = Path(sys.argv[1])
ENVIRONMENT = Path(sys.prefix).resolve()


class InstallTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        install = ["cmake", "--install", BUILD, "--prefix", cls.home / "first"]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
        cls.prefix = (cls.home / "first").rename(cls.home / "moved here")

    def run_bare(self, *words, status=0, **variables):
        variables |= {name: os.environ.get(name, "") for name in ("DISPLAY", "XAUTHORITY")}
        variables |= {
            "HOME": self.home,
            "PATH": f"{self.prefix}/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
        }
        done = subprocess.run(
            words, env=variables, cwd=self.home, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def test_the_window_loads_nothing_of_the_build_environment(self):
        words = ["--task", "circles", "--screenshot", "window.png"]
        done = self.run_bare(
            "voxcaliper", *words, LD_DEBUG="libs", FC_DEBUG="1024", QT_QPA_PLATFORM="wayland"
        )
        loaded = [Path(name).resolve() for name in re.findall(r"calling init: (.+)", done.stderr)]
        self.assertIn(self.prefix / "lib/voxcaliper/qt6/plugins/platforms/libqxcb.so", loaded)
        self.assertEqual([path for path in loaded if path.is_relative_to(ENVIRONMENT)], [])
        self.assertIn(f"Loading config file from {self.prefix}", done.stdout)
        self.assertNotIn(f"Loading config file from {ENVIRONMENT}", done.stdout)
        self.assertRegex(done.stdout, r"Count\D+[1-9]")
        width, _ = struct.unpack(">II", (self.home / "window.png").read_bytes()[16:24])
        self.assertGreater(width, 1000)

    def test_an_old_opengl_is_named(self):
        for variables in ({"MESA_GL_VERSION_OVERRIDE": "2.1"}, {"QT_XCB_GL_INTEGRATION": "none"}):
            variables["__GLX_VENDOR_LIBRARY_NAME"] = "mesa"
            done = self.run_bare("voxcaliper", "--screenshot", "old.png", status=1, **variables)
            self.assertIn("needs OpenGL 3.2", done.stderr)

    def test_a_link_to_the_command_reads_dicom_in_its_character_set(self):
        scan = pydicom.dcmread(pydicom.data.get_testdata_file("CT_small.dcm"))
        scan.SpecificCharacterSet, scan.SeriesDescription = "ISO_IR 144", "Печень"
        (self.home / "scan").mkdir()
        for number in (1, 2):
            scan.SeriesInstanceUID = scan.SOPInstanceUID = f"1.2.3.{number}"
            scan.save_as(self.home / f"scan/{number}.dcm")
        (self.home / "link").symlink_to(self.prefix / "bin/voxcaliper-cli")
        self.assertIn("Печень", self.run_bare("./link", "info", "scan", status=1).stderr)

    def test_the_shell_completes_commands_and_flags(self):
        script = """source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _voxcaliper "$1" "${!#}"; echo "${COMPREPLY[@]}" """
        file = self.prefix / "share/bash-completion/completions/voxcaliper-cli"
        for line, expected in {
            "voxcaliper-cli thi": "thickness",
            "voxcaliper-cli run p.voxcal --sh": "--shard",
            "voxcaliper-cli run --out": "--output",
            "voxcaliper-cli run p.": "",
            "voxcaliper --ta": "--task",
        }.items():
            done = self.run_bare("bash", "-c", script, file, *line.split())
            self.assertEqual(done.stdout.strip(), expected)

    def test_licences_come_along(self):
        folder = self.prefix / "share/doc/voxcaliper/third-party"
        names = re.findall(r"^(\S+) \S+: ", (folder / "README.txt").read_text(), re.MULTILINE)
        wanted = {"qt6-main", "vtk-base", "libitk", "dcmtk", "cli11", "onnxruntime-cpp"}
        self.assertLessEqual(wanted, set(names))
        self.assertIn("GNU GENERAL PUBLIC LICENSE", (folder / "GPL-3.0.txt").read_text())
        for name in names:
            texts = [file for file in (folder / name).iterdir() if file.suffix != ".yaml"]
            self.assertTrue(texts, name)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], buffer=True, verbosity=2)
