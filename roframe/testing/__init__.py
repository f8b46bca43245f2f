"""The conformance suite: what every part must do, built in or not. `roframe check` runs it too."""

from roframe.testing.findings import Finding
from roframe.testing.samples import sample_problems
from roframe.testing.suite import assert_conforms, check_part, check_plugin

__all__ = ["Finding", "assert_conforms", "check_part", "check_plugin", "sample_problems"]
