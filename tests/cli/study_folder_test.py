"""A study's folder holds the results of one run, and only those that are still right."""

import os
import shutil
import signal
import subprocess
import time

from case import CLI, main
from dishes import StudyCase, discs
from PIL import Image

RUN = ["run", "p.voxcal", "in", "-o", "out"]


class StudyFolder(StudyCase):
    def setUp(self):
        super().setUp()
        self.dish("in/1.bmp", 1)
        self.tune("in/1.bmp")

    def start(self, *words):
        """A run, which ends with the test."""
        run = self.enterContext(subprocess.Popen([CLI, *words, "--quiet"], cwd=self.folder))
        self.addCleanup(run.kill)
        return run

    def pause_when(self, run, is_time):
        while not is_time():
            self.assertIsNone(run.poll())
            time.sleep(0.001)
        run.send_signal(signal.SIGSTOP)

    def start_long_run(self, *flags):
        """It is paused once it has its first result."""
        for i in range(2, 61):
            self.dish(f"in/{i}.bmp", 2)
        run = self.start(*RUN, *flags)
        self.pause_when(run, self.path("out/results/3.bmp").exists)
        return run

    def test_another_folders_file_of_equal_size_and_time_is_measured(self):
        self.dish("other/1.bmp", 4)
        shutil.copystat(self.path("in/1.bmp"), self.path("other/1.bmp"))
        shutil.copytree(self.path("in"), self.path("copy"))
        self.cli(*RUN)
        self.assertEqual(self.cli("run", "p.voxcal", "copy", "-o", "out", "--resume")["resumed"], 1)
        self.cli("run", "p.voxcal", "other", "-o", "out", "--resume")
        self.assertEqual(self.counts(), ["4"])

    def test_a_result_that_was_cut_is_made_again(self):
        self.cli(*RUN)
        table = self.path("out/results/1.bmp/count.objects.csv")
        whole = table.read_bytes()
        for length in (0, len(whole) - 5):
            os.truncate(table, length)
            self.assertIn("unfinished", self.refusal("merge", "out", "-o", "merged"))
            self.cli(*RUN, "--resume")
            self.assertEqual(table.read_bytes(), whole)

    def test_a_file_that_is_replaced_while_it_is_read_gives_its_new_number(self):
        image = self.path("in/1.png")
        self.path("in/1.bmp").unlink()
        Image.fromarray(discs(1)).save(image)
        os.truncate(image, 400 << 20)  # Readers ignore the padding, but it takes time to hash.
        self.dish("new.png", 5)
        run = self.start(*RUN)

        def is_being_hashed():
            try:
                with open(f"/proc/{run.pid}/io") as counts:
                    return int(counts.readline().split()[1]) > 50 << 20
            except OSError:
                self.skipTest("The system does not tell how much a process has read.")

        self.pause_when(run, is_being_hashed)
        self.path("new.png").replace(image)
        run.send_signal(signal.SIGCONT)
        self.assertEqual(run.wait(), 0)
        self.cli(*RUN, "--resume")
        self.assertEqual(self.counts(), ["5"])

    def test_a_second_run_is_refused_until_the_first_has_ended(self):
        run = self.start_long_run()
        for flags in ([], ["--resume"], ["--shard", "2/2"], ["--set", "circles.max-radius=6"]):
            self.assertIn("another batch is running", self.refusal(*RUN, *flags))
        run.kill()
        run.wait()
        self.assertGreater(self.cli(*RUN, "--resume")["resumed"], 0)

    def test_a_summary_that_no_study_wrote_is_not_replaced(self):
        self.path("in/summary.csv").write_text("mine")
        self.assertIn("not written by a batch", self.refusal("run", "p.voxcal", "in", "-o", "in"))
        self.assertEqual(self.path("in/summary.csv").read_text(), "mine")

    def test_shards_of_one_study_share_a_folder(self):
        run = self.start_long_run("--shard", "1/2")
        for flags in (["1/2"], ["2/3"], ["2/2", "--set", "circles.max-radius=6"]):
            self.assertIn("another batch is running", self.refusal(*RUN, "--shard", *flags))
        self.cli(*RUN, "--shard", "2/2")
        run.send_signal(signal.SIGCONT)
        self.assertEqual(run.wait(), 0)
        self.assertEqual(self.counts(), ["1"] + ["2"] * 59)

    def test_a_rerun_leaves_nothing_stale(self):
        self.dish("in/gone.png", 2)
        self.cli("distance", "in/1.bmp", "-o", "d.nrrd", "--save-project", "d.voxcal")
        self.path("out/notes.txt").write_text("Mine.")
        kept = {"notes.txt", "summary.csv", "report.html"}
        self.cli("run", "d.voxcal", "-o", "out")
        self.cli("run", "p.voxcal", "-o", "out")
        self.assertEqual(
            self.visible_files(), kept | {"objects.csv", "count.objects.csv", "overlay.png"}
        )
        self.cli("run", "d.voxcal", "in", "-o", "out")
        self.path("in/gone.png").unlink()
        self.cli(*RUN)
        own = {"objects.csv", "results/1.bmp/count.objects.csv", "results/1.bmp/overlay.png"}
        self.assertEqual(self.visible_files(), kept | own)

    def test_a_summary_that_the_user_has_changed_is_not_replaced(self):
        self.cli(*RUN)
        for name in ("summary.csv", "report.html"):
            mine = self.path(f"out/{name}").read_text() + "My notes."
            self.path(f"out/{name}").write_text(mine)
            self.assertIn(name, self.refusal(*RUN))
            self.assertEqual(self.path(f"out/{name}").read_text(), mine)
            self.path(f"out/{name}").unlink()
            self.cli(*RUN)

    def test_a_stopped_rerun_leaves_no_old_summary_or_map(self):
        self.dish("in/60.bmp", 2)
        self.cli(*RUN)
        self.start_long_run("--set", "circles.max-radius=6")
        for name in ("summary.csv", "report.html", "results/60.bmp/count.objects.csv"):
            self.assertNotIn(name, self.visible_files())


main()
