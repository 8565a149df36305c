"""Chains within the metrics: a range is looked up, or a call's argument comes from an earlier result."""

from bisect import bisect_left

from refine.domains.ops.questions.question import (
    ERRORS,
    LATENCY,
    PLOT,
    REQUESTS,
    TIME,
    Facts,
    Question,
    Shape,
    Summary,
    figure,
    last,
    one_of,
    only,
    top,
)

HOUR, WEEK = 3600, 168


def highest(facts: Facts, metric: str, hours: int = WEEK) -> Summary:
    return top(facts.series(metric, last(facts, hours)), lambda each: each.maximum)


def _spike_start(facts: Facts) -> int:
    spike = highest(facts, ERRORS)
    first = spike.peak_time // HOUR * HOUR - 7 * HOUR
    hours = range(first, spike.peak_time + 1, HOUR)

    def has_begun(hour: int) -> bool:
        return facts.probe(ERRORS, (first - HOUR, hour), app=spike.subject).maximum > 3

    return hours[bisect_left(hours, True, key=has_begun)]


def _plot_of_spike(facts: Facts) -> str:
    spike = highest(facts, ERRORS)
    return facts.plot(ERRORS, (spike.peak_time - 6 * HOUR, spike.peak_time + 6 * HOUR), app=spike.subject)


def _traffic_at_worst_latency(facts: Facts) -> float:
    worst = highest(facts, LATENCY)
    return only(facts.series(REQUESTS, (worst.peak_time - HOUR, worst.peak_time), app=worst.subject)).mean


def _week_on_week(facts: Facts) -> float:
    before, (start, end) = facts.time(2 * WEEK), last(facts, WEEK)
    earlier, later = (only(facts.series(LATENCY, span, app="query")) for span in ((before, start), (start, end)))
    return abs(later.maximum - earlier.maximum)


ERROR_SPIKE = Question(
    "error-spike",
    "Some app had a spike of errors in the last 7 days. Which app reached the highest http_error_percent?",
    one_of("apps"),
    lambda f: highest(f, ERRORS).subject,
)
CHECKOUT_LATENCY = Question(
    "checkout-latency",
    "What was checkout's mean request_latency_p95_ms over the last 24 hours, to the nearest millisecond?",
    figure("ms", 0),
    lambda f: only(f.series(LATENCY, last(f, 24), app="checkout")).mean,
)

QUESTIONS = (
    ERROR_SPIKE,
    CHECKOUT_LATENCY,
    Question(
        "spike-start",
        "For the postmortem: in the last 7 days one app's http_error_percent went above 3. What is the time of its "
        "first sample above 3 in those days? Give an ISO time in UTC, exact to the minute.",
        Shape("time", is_computed=True),
        _spike_start,
    ),
    Question(
        "older-spike",
        "Leave out the most recent 8 days. From 45 days ago to 8 days ago, which app had the highest single value of "
        "http_error_percent?",
        one_of("apps"),
        lambda f: top(f.series(ERRORS, (f.time(45 * 24), f.time(8 * 24))), lambda each: each.maximum).subject,
    ),
    Question(
        "worst-latency-time",
        "When was the highest sample of request_latency_p95_ms, of any app, in the last 7 days? Give an ISO time in "
        "UTC, exact to the minute; the earliest, if it recurs.",
        TIME,
        lambda f: highest(f, LATENCY).peak_time,
    ),
    Question(
        "traffic-before-worst-latency",
        "Take the highest sample of request_latency_p95_ms of any app in the last 7 days. What was that app's mean "
        "http_requests_per_second over the 60 minutes that end at that sample, both ends included? Round to a whole "
        "number.",
        figure("requests per second", 0),
        _traffic_at_worst_latency,
    ),
    Question(
        "week-on-week",
        "Compare the maximum request_latency_p95_ms of the app query in the last 7 days with its maximum in the 7 days "
        "before those. How far apart are they? Give a positive number, to the nearest millisecond.",
        figure("ms", 0, is_computed=True),
        _week_on_week,
    ),
    Question(
        "shop-traffic",
        "How much traffic does the shop namespace take? Add up its apps' means of http_requests_per_second over the "
        "last 3 hours, both ends included, and round the total to a whole number.",
        figure("requests per second", 0, is_computed=True),
        lambda f: sum(each.mean for each in f.series(REQUESTS, last(f, 3), namespace="shop")),
    ),
    Question(
        "lowest-memory",
        "I forget what the memory metric is called. What is the least memory that node-a had in use during the last "
        "3 days, in GiB to one decimal place?",
        figure("GiB", 1),
        lambda f: only(f.series(only(f.metrics("memory")), last(f, 72), node="node-a")).minimum,
    ),
    Question(
        "plot-payments",
        "Plot the last 40 days of http_requests_per_second for the apps of the payments namespace, in one picture. "
        "Give the file's name.",
        PLOT,
        lambda f: f.plot(REQUESTS, last(f, 40 * 24), namespace="payments"),
    ),
    Question(
        "plot-spike",
        "Find the highest sample of http_error_percent in the last 7 days (the earliest, if it recurs). Plot that "
        "metric for that app alone, from exactly 6 hours before the sample to 6 hours after it. Give the file's name.",
        PLOT,
        _plot_of_spike,
    ),
)
