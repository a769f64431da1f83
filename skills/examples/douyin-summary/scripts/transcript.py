"""Runs a published Coze workflow that takes a link as `input`, and gives its transcript as `output`."""

import json
import os
import sys
import urllib.error
import urllib.request
from typing import Any

API: str = "https://api.coze.cn/v1/workflow/run"


def run(link: str) -> dict[str, Any]:
    body = {"workflow_id": os.environ["COZE_WORKFLOW_ID"], "parameters": {"input": link}}
    headers = {"Authorization": f"Bearer {os.environ['COZE_TOKEN']}", "Content-Type": "application/json"}
    try:
        with urllib.request.urlopen(urllib.request.Request(API, json.dumps(body).encode(), headers)) as response:
            return dict(json.load(response))
    except urllib.error.HTTPError as refusal:
        return {"code": refusal.code, "msg": refusal.reason}


def main() -> dict[str, object]:
    link = json.load(sys.stdin)["url"]
    reply = run(link)
    if reply.get("code") != 0:
        return {"ok": False, "reason": f"Coze answered {reply.get('code')}: {reply.get('msg')}"}
    try:
        fields = dict(json.loads(reply["data"]))
    except (TypeError, ValueError):
        # A workflow can end with plain text in place of variables.
        fields = {"output": reply["data"]}
    text = fields.get("output") or fields.get("data")
    if not isinstance(text, str) or not text.strip():
        return {"ok": False, "reason": "the workflow gave no text as `output`"}
    return {"document": {"title": fields.get("title") or "", "url": link, "text": text}}


json.dump(main(), sys.stdout)
