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
