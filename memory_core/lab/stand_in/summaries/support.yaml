# Model-written, each from the summariser's request alone. The first attempt was kept.
- request: 900a2f600212709c2d5dace50a8849779ac35201f3a0f848ac9fc2d701916444
  summary: 'Customer: Marta Okafor, marta.okafor@example.com (verified). Email only, never phone. Today: 14 October 2025.


    Order FH-482137: Alder 12-piece stoneware dinner set, sage (DN-2210-SG; must be green), £118.00 + £4.95 delivery, to
    Leeds. Parcelwick PW73310958GB stalled at Doncaster on 7 October; declared lost, return requested. It''s a housewarming
    gift for her sister''s party on Saturday 18 October; Marta travels down Friday.


    She chose a free express replacement: FH-490466, awaiting picking, due Thursday 16 October, to Ines Okafor, 41 Larkspur
    Road, Bristol BS7 8NW. Delivery note added: "If out, leave with neighbour Mr Pemberton. Do not leave on the doorstep."


    Editable until 16:00 today; gift message offered, none given yet. Told her: no prices in the box, paperwork goes to
    her, tracking link by email this evening.'
- request: 50805022168f9abfd469fd3feaa736c4fe7d5f2a4363e5b40de12dfdd4368447
  summary: 'Marta Okafor, marta.okafor@example.com (verified). Email only, never phone. Today: 14 October 2025.


    FH-482137 (Alder dinner set, sage, DN-2210-SG; must be green) lost; no double charge, free collection if it appears.
    Free express replacement FH-490466: picking, due Thursday 16 October, for sister''s party on 18 October. Corrected address:
    Ines Okafor, Flat 2, 14 Larkspur Road, Bristol BS7 8NW. Note: "If out, leave with neighbour Mr Pemberton. Do not leave
    on the doorstep." Editable until 16:00 today; gift message offered, none given. No prices in box; tracking email this
    evening.


    FH-479052: Orla lamp, amber (LT-5108-AM), paid £76.50, Mastercard 8824, delivered to 7 Tanner''s Row, Leeds LS6 2QT.
    Cracked shade, loose holder; bulbs fine. Told not to use or glue it. Claim CL-30917 open; she says photos uploaded.
    Return required (not yet told or arranged); refund can precede it.


    Awaiting her choice: wait for amber (24 November, unconfirmed), swap for smoke (LT-5108-SM, in stock, dimmer; she asked
    about reading, I advised against), or refund now.'
- request: e214076be4eea3d1d3f599a72827cf533fdce7eb9debcd2fecc95e7b8cb662a1
  summary: 'Marta Okafor, marta.okafor@example.com (verified). Email only, never phone. Today: 14 October 2025.


    Lost FH-482137 (Alder dinner set, sage; must be green): free collection if found. Free replacement FH-490466 packing,
    due 16 October for sister''s party on 18th. To Ines Okafor, Flat 2, 14 Larkspur Road, Bristol BS7 8NW; if out, neighbour
    Mr Pemberton, not doorstep. Editable until 16:00; tracking tonight. Card added: "Happy new home Nessie! Now you have
    no excuse not to cook for me. Love, M x"


    Damaged Orla lamp (FH-479052, claim CL-30917): £76.50 refunded to Mastercard 8824 (RF-661204). Keeps bulbs; returns
    base and cable, any sturdy box. Free collection CO-11873, Monday 20 October 08:00-13:00, 7 Tanner''s Row, Leeds LS6
    2QT; driver brings label; movable until 18:00 day before.


    £4.95 delivery refunded to Visa 6031 (RF-661239). Card since replaced; bank should forward it, otherwise she gives them
    the reference at end of next week. Both refunds expected by 21 October.


    £15 voucher FERN-7QK4: single use, no minimum, valid on sale items, expires 14 April 2026.'
