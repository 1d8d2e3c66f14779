"""Small files for the page and browser tests."""

import json

PARCEL = """\
title: Parcel
system: You help with parcels.
turns:
  - {user: My order 48213 has not arrived., assistant: I am sorry to hear that.}
  - {user: It was a present for my aunt., assistant: I understand.}
  - {user: The weather has been awful here., assistant: That may be why it is late.}
  - user: Where is it now?
    steps:
      - calls: [{name: track, args: {order_id: "48213"}, result: Held at the Lyon depot.}]
    assistant: It is held at the Lyon depot.
facts:
  - {ask: Who is the present for?, expect: [aunt]}
  - {ask: Which depot holds it?, expect: [Lyon]}
"""


def _log(*lines):
    return json.dumps({"messages": [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(lines)]})


def _refund(order):
    call = {"id": "a", "type": "function", "function": {"name": "refund", "arguments": json.dumps({"order": order})}}
    record = json.loads(_log(f"Order {order} came broken.", "Sorry.", "It was a vase.", "I see.", "Refund it."))
    record["messages"] += [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "Refunded."},
        {"role": "assistant", "content": "Done."},
    ]
    return json.dumps(record)


NO_USER = json.dumps({"messages": [{"role": "assistant", "content": "Hello?"}]})
LOGS = "\n".join([_refund("A1001"), _log("Hello.", "Hi."), NO_USER, _refund("B2002"), _refund("C3003")])
