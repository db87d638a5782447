import pytest

from dashboard import charts


@pytest.fixture(autouse=True)
def no_stops_ahead(monkeypatch):
    """Only a browser uses them, and they take half a second for each dataset."""
    monkeypatch.setattr(charts, "STOCKING_SECONDS", 0)
