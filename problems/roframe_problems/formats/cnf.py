"""DIMACS CNF files."""

import itertools
from typing import NamedTuple

import numpy as np

import roframe as ro
from roframe_problems.formats.records import check_count, header_counts
from roframe_problems.formats.source import File, Source


class Clauses(NamedTuple):
    """The literals of all clauses in a row, each clause closed by 0. Variables count from 1."""

    variables: int
    literals: ro.Array


def read_cnf(file: File) -> Clauses:
    source = Source(file)
    uncommented = (line for line in source.lines() if line[1][0] not in "cC")
    # SATLIB's files end with a `%` and a lone 0, which is no clause.
    lines = list(itertools.takewhile(lambda line: line[1][0] != "%", uncommented))
    if not lines:
        raise source.fault("it holds no formula")
    variables, count = header_counts(source, lines[0], "p cnf VARIABLES CLAUSES", r"p\s+cnf\s")
    literals, places = source.numbers(lines[1:], np.int64)
    for wrong in np.flatnonzero((literals < -variables) | (literals > variables)):
        cause = f"variables are numbered from 1 to {variables:,}, found {literals[wrong]}"
        raise source.fault(cause, places[wrong])
    if len(literals) and literals[-1]:
        raise source.fault("the last clause has no closing 0. The file may have been cut short", places[-1])
    check_count(source, "clauses", count, places[literals == 0], lines[-1][0])
    return Clauses(variables, literals)
