"""What the tests of this folder share. Usage of each: NAME_test.py CLI [TEST...]"""

import csv
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CLI = str(Path(sys.argv[1]).resolve())


class Case(unittest.TestCase):
    """Each test has an empty folder, in which the program runs."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, *words, **options):
        words = [CLI, *map(str, words), "--json"]
        return subprocess.run(words, cwd=self.folder, capture_output=True, check=False, **options)

    def cli(self, *words):
        """The keys that a successful call prints."""
        done = self.call(*words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def refusal(self, *words):
        """The message of a call that refuses its input."""
        done = self.call(*words)
        self.assertEqual(done.returncode, 1, done.stdout + done.stderr)
        return done.stderr.decode()

    def rows(self, name):
        with open(self.folder / name, newline="", encoding="utf-8-sig") as table:
            return list(csv.DictReader(table))


def main():
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]], verbosity=2)
