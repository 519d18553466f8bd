"""The report: one HTML file that works offline. It draws what it is given and fits nothing."""

from headstart.report.findings import CurvePoint, Findings, RowToCheck
from headstart.report.page import write_report

__all__ = ["CurvePoint", "Findings", "RowToCheck", "write_report"]
