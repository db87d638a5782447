"""Nothing is cut off or wider than the screen, on a phone or a small laptop."""

from dashboard.navigation import PAGES

_CUT_OFF = """main => [...main.querySelectorAll(
    'button p, [data-testid=stMetric] p, [data-testid=stMetricValue] div, .answer, .js-plotly-plot'
)].filter(part => part.checkVisibility() && !part.closest('[role=tablist]'))
  .filter(part => [part, part.parentElement].some(box => box.scrollWidth > box.clientWidth + 1
                      && getComputedStyle(box).overflowX !== 'visible')
      || part.getBoundingClientRect().right > innerWidth)
  .map(part => part.textContent.slice(0, 40))"""

_CHARTS_FIT = """main => !document.getAnimations().length
    && [...main.querySelectorAll('.chart-plots > div')].every(chart =>
        Math.abs(chart.querySelector('.main-svg')?.clientWidth - chart.clientWidth) < 2)"""


def test_no_page_cuts_anything_off(new_visitor):
    app, cut_off = new_visitor().open("?data=shift"), {}
    for page in reversed(PAGES):
        app.page.set_viewport_size({"width": 1280, "height": 800})
        app.go_to(page)
        for width in (1024, 390):
            app.page.set_viewport_size({"width": width, "height": 800})
            app.until(lambda: app.main.evaluate(_CHARTS_FIT))
            cut_off[page, width] = app.main.evaluate(_CUT_OFF)
    assert {place: parts for place, parts in cut_off.items() if parts} == {}
