"""Finds a product's facts in its page's schema.org data, and else in what the page shows."""

import json
import re
import sys
import urllib.request
from collections.abc import Iterable, Iterator
from typing import Any

from bs4 import BeautifulSoup

PRICE: re.Pattern[str] = re.compile(r"[$€£¥￥]\s?\d|\d\s?(?:元|€|USD|EUR|CNY|RMB)")
UPDATED: re.Pattern[str] = re.compile(r"(?:updated?|更新)\D{0,8}(\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\w+ \d\d?, \d{4})", re.IGNORECASE)
KINDS: set[str] = {"Product", "ProductGroup", "SoftwareApplication", "WebApplication", "Service"}


def objects(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict):
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else []:
        yield from objects(child)


def structured(page: BeautifulSoup) -> Iterator[dict[str, Any]]:
    for script in page.select("script[type='application/ld+json']"):
        try:
            yield from objects(json.loads(script.get_text(), strict=False))
        except ValueError:
            continue


def distinct(lines: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(" ".join(line.split()) for line in lines if 0 < len(line.strip()) <= 200))[:12]


def from_text(name: str, points: Iterable[str], text: str) -> dict[str, object]:
    updated = UPDATED.search(text)
    return {
        "name": name,
        "selling_points": distinct(point for point in points if not PRICE.search(point)),
        "pricing": distinct(line for line in text.splitlines() if PRICE.search(line)),
        "last_update": updated[1] if updated else None,
    }


def from_page(page: BeautifulSoup) -> dict[str, object]:
    data = list(structured(page))
    product = next((node for node in data if KINDS & set(re.findall(r"\w+", str(node.get("@type"))))), {})
    offers = [offer for offer in objects(product.get("offers")) if "price" in offer or "lowPrice" in offer]
    parts = ("name", "price", "lowPrice", "priceCurrency")
    stated = {
        "name": product.get("name"),
        "pricing": distinct(" ".join(str(offer[part]) for part in parts if part in offer) for offer in offers),
        "last_update": next((node["dateModified"] for node in data if "dateModified" in node), None),
    }
    for clutter in page.select("script, style, nav, footer, aside, del, s"):
        clutter.decompose()
    for block in page.select("p, div, li, tr, h1, h2, h3, h4"):
        block.append("\n")
    heading = page.h1 or page.title
    points = [point.get_text(" ") for point in page.select("li") if not point.a] or [point.get_text() for point in page.select("h2, h3")]
    shown = from_text(heading.get_text(" ", strip=True) if heading else "", points, page.get_text(" "))
    return shown | {field: value for field, value in stated.items() if value}


def main() -> None:
    arguments = json.load(sys.stdin)
    if document := arguments.get("document"):
        points = re.findall(r"^\s*[-*] (.+)", document["markdown"] or document["text"], re.MULTILINE)
        found = from_text(document["title"], points, document["text"])
    else:
        request = urllib.request.Request(arguments["url"], headers={"User-Agent": "Mozilla/5.0 (compatible; Krawl)"})
        with urllib.request.urlopen(request) as response:
            found = from_page(BeautifulSoup(response.read(), "html.parser", from_encoding=response.headers.get_content_charset()))
    if not (found["selling_points"] or found["pricing"]):
        found = {"ok": False, "reason": "the page shows no selling points and no price"}
    json.dump(found, sys.stdout)


main()
