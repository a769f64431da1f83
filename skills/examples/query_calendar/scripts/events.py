"""Lists the events of the ICS feed at CALENDAR_URL, with each repeat of those that recur."""

import json
import os
import re
import sys
import urllib.request
from datetime import date, datetime, time, timedelta
from typing import Any

import icalendar
import recurring_ical_events

HOURS: dict[str, range] = {"all": range(24), "morning": range(12), "afternoon": range(12, 18), "evening": range(18, 24)}
LINK: re.Pattern[str] = re.compile(r"https?://[!#-;=?-~]*[\w/=]", re.ASCII)


def local(moment: date) -> datetime:
    return (moment if isinstance(moment, datetime) else datetime.combine(moment, time())).astimezone()


def values(event: Any, name: str) -> list[Any]:
    found = event.get(name, [])
    return found if isinstance(found, list) else [found]


def describe(event: Any) -> dict[str, object]:
    is_timed = isinstance(event.start, datetime)
    written = " ".join(str(value) for name in ("URL", "ATTACH", "LOCATION", "DESCRIPTION") for value in values(event, name))
    return {
        "title": str(event.get("SUMMARY", "")),
        "start": local(event.start).strftime("%Y-%m-%d %H:%M" if is_timed else "%Y-%m-%d, all day"),
        "minutes": (event.end - event.start) // timedelta(minutes=1),
        "location": str(event.get("LOCATION", "")),
        "people": [str(person.params.get("CN", person)).removeprefix("mailto:") for person in values(event, "ATTENDEE")],
        "description": str(event.get("DESCRIPTION", ""))[:500],
        "links": list(dict.fromkeys(LINK.findall(written))),
    }


def main() -> None:
    arguments = json.load(sys.stdin)
    with urllib.request.urlopen(re.sub("^webcal:", "https:", os.environ["CALENDAR_URL"])) as feed:
        calendar = icalendar.Calendar.from_ical(feed.read().decode("utf-8-sig", "replace"))
    first = date.fromisoformat(arguments["day"]) if "day" in arguments else date.today()
    found = recurring_ical_events.of(calendar, skip_bad_series=True).between(local(first), local(first + timedelta(arguments["days"])))
    wanted = [
        event
        for event in found
        if event.get("STATUS") != "CANCELLED"
        and (not isinstance(event.start, datetime) or local(event.start).hour in HOURS[arguments["part"]])
    ]
    json.dump({"events": [describe(event) for event in sorted(wanted, key=lambda event: local(event.start))]}, sys.stdout)


main()
