"""An analysis as versioned JSON. Every version that was ever written must go on opening."""

import json
import re

from calibcore.analysis.settings import Analysis
from calibcore.core.flags import changed, checked, setting_types
from calibcore.errors import InputError

FORMAT, VERSION = "calibcore-analysis", 1

_MARK = re.compile(rb'"format"\s*:\s*"%s"' % FORMAT.encode())
_MOST_BYTES = 1 << 20


def to_json(analysis: Analysis) -> str:
    document = {"format": FORMAT, "version": VERSION, **changed(analysis)}
    return json.dumps(document, indent=2, ensure_ascii=False, default=changed) + "\n"


def is_analysis(data: bytes) -> bool:
    return len(data) <= _MOST_BYTES and bool(_MARK.search(data))


def from_json(data: bytes) -> Analysis:
    """Whatever the file holds, this gives a valid analysis or an `InputError`."""
    try:
        document = json.loads(data) if is_analysis(data) else None
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise InputError("That is not a saved analysis, or it is damaged.")
    if document.pop("version", None) != VERSION:
        raise InputError("That analysis was saved by a newer calibcore. Upgrade to open it.")
    return Analysis(**checked(document, setting_types(Analysis)))
