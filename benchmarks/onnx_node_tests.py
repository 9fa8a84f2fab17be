"""ONNX's own node tests on ONNX Runtime, as a peer to time. Give a pattern to run only some."""

import sys
import unittest
import warnings

import onnx.backend.test
import onnxruntime.backend

warnings.simplefilter("ignore")
onnxruntime.set_default_logger_severity(4)
node_tests = onnx.backend.test.BackendTest(onnxruntime.backend).test_cases["OnnxBackendNodeModelTest"]
names = [name for name in unittest.defaultTestLoader.getTestCaseNames(node_tests) if name.endswith("_cpu")]
result = unittest.TestResult()
unittest.TestSuite(node_tests(name) for name in names if name in sys.argv[1:] or not sys.argv[1:]).run(result)
print(result.testsRun)
