# SPDX-License-Identifier: GPL-2.0
"""Usage: run.py SUITE RESULTS [ARGUMENT...]

Runs rdma-core's tests in the directory SUITE, and writes a line for each to RESULTS:
its name, "pass", "skip" or "fail", and the reason for a skip, with tabs between.
Failed tests do not change the exit status.
"""
import gc
import runpy
import sys
import unittest

suite, results, *arguments = sys.argv[1:]


class Recorder(unittest.TextTestResult):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.passed = []

    def addSuccess(self, test):
        super().addSuccess(test)
        self.passed.append((test, ''))

    def stopTestRun(self):
        failed = [test for test, _ in self.failures + self.errors + self.expectedFailures]
        failed = [(test, '') for test in failed + self.unexpectedSuccesses]
        with open(results, 'w', encoding='utf-8') as out:
            for verdict, tests in ('pass', self.passed), ('skip', self.skipped), ('fail', failed):
                for test, reason in tests:
                    print(test.id(), verdict, ' '.join(reason.split()), sep='\t', file=out)


# Python's cycle collector may close a context ahead of its objects, and pyverbs then crashes.
gc.disable()
unittest.TextTestRunner.resultclass = Recorder
sys.path.insert(0, suite)
sys.argv = ['run_tests.py', *arguments]
try:
    runpy.run_path(f'{suite}/run_tests.py', run_name='__main__')
except SystemExit as end:
    # unittest exits with a truth value, and anything else comes from a mistake.
    if not isinstance(end.code, bool):
        raise
