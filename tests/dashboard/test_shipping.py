"""Ship it and Saved map, without a browser."""

import pandas as pd
from scipy.special import expit

import calibcore as cc
from dashboard.navigation import script_of
from tests.dashboard.test_pages import ROOT, opened, text_of
from tests.recalibration.cases import binary_arrays

Y, Z = binary_arrays(200)
TABLE = pd.DataFrame({"label": Y, "prob_a": expit(Z / 2), "prob_b": expit(Z)})


def on_recalibrate(app):
    return app.switch_page(str(script_of("Recalibrate").relative_to(ROOT))).run()


def test_the_method_to_ship_is_kept_for_each_model_apart():
    app = on_recalibrate(opened(TABLE))

    def method(model):
        tab = app.session_state["tab"]
        tab.analysis = tab.analysis.edited(model=model)
        app.session_state["ship"] = True
        return next(box for box in app.run().selectbox if box.label == "Method")

    method("prob_a").select("isotonic")
    app.session_state["ship"] = True
    app.run()
    assert method("prob_b").value != "isotonic"
    assert method("prob_a").value == "isotonic"


def test_a_map_goes_to_its_own_model_and_needs_no_labels():
    saved = cc.fit_recalibrator("platt", cc.read(TABLE).models["prob_b"]).to_json().encode()
    app = opened()

    def dropped(table):
        files = [("rows.csv", table.to_csv(index=False).encode()), ("map.json", saved)]
        app.sidebar.file_uploader[0].set_value([(*file, "text/plain") for file in files]).run()
        return text_of(on_recalibrate(app))

    assert "For “prob_b”, the log loss" in dropped(TABLE)
    assert "one value for each class" in dropped(TABLE.assign(weight=10 - 9 * TABLE["label"]))
    text = dropped(TABLE.drop(columns="label"))
    assert "No labels were read" in text and "Applied Platt scaling to prob_b: 200 rows" in text
    assert [button.proto.label for button in app.main.get("download_button")] == [
        "Predictions (CSV)"
    ]
