"""What happens if I act on them?"""

from dashboard import session, widgets
from dashboard.views.decisions import abstaining, listing, treating

tabs = {"Abstention": abstaining.tab, "Net benefit": treating.tab, "Prediction sets": listing.tab}
study = session.current()
# Someone with several tasks comes from their table of thresholds.
is_risk = study.predictions.kind == "binary" and study.task is None
widgets.lazy_tabs(tabs, "decide", "Net benefit" if is_risk else "Abstention")
