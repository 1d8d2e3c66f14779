# Model-written, each from the summariser's request alone. The first attempt was kept.
- request: 28361d40815b4c4d480217241c4467b78bc10bb3509eb25f4b987e8e3e45cc66
  summary: 'Marisol (husband Theo; Junie, 6) is remodeling kitchen and main bath: 1958 ranch, 214 Quarry Hill Road, Alder
    Falls. Today: March 2. Budget $58,000 (estimate: kitchen $34,000, bath $16,000, contingency $8,000).


    Never book Wednesday deliveries (nobody home).


    Mom arrives June 20 (hip replacement, can''t do basement stairs), so bath first. Family stays, using basement shower/toilet.
    Plan: contract in March, construction mid-April to early June; cabinets take 5–8 weeks.


    Kitchen (inches): keep L, sink wall 142, stove wall 126, ceiling 96, window 38; breaker trips. Theo''s island requires
    removing the possibly load-bearing dining wall ($7,000–$12,000); bid as an option.

    Bath: 60 x 98, toilet bolts 12, door 28; soft floor by toilet. Gut, keep fixture locations, add fan and grab-bar blocking.


    Combined permit: $500–$700, 10–15 business days; asbestos survey required, lead test advised.


    Just drafted scope to post (three bids advised): wall removal and panel upgrade priced separately; owner supplies cabinets,
    counters, appliances, fixtures, finishes; contractor handles permit and disposal.'
- request: deae37e4973c3e5449fd40c10147d32e1feabec5fa5171bb54e3285decc8d225
  summary: 'March 2. Marisol (husband Theo; Junie, 6), 1958 ranch, 214 Quarry Hill Road, Alder Falls. Budget $58,000: kitchen
    $34,000, bath $16,000, contingency $8,000.


    Rules: no Wednesday deliveries. Before any order over $750, ask whether Theo has seen it.


    Bath first: Mom arrives June 20 (no stairs). Contract March, build mid-April–early June; cabinets 5–8 weeks.


    Kitchen (inches): L, sink wall 139.5, stove wall 126, ceiling 96, window 38. Leaning induction.

    Bath: 60 x 98, toilet bolts 12, door 28; soft floor. Gut, keep layout, add fan, grab-bar blocking.


    Scope posted; wall and panel priced separately. Owner supplies cabinets, counters, appliances, fixtures, finishes; contractor
    handles permit ($500–$700, 10–15 business days), disposal. Required asbestos survey unbooked ($300–$600); lead test
    advised.


    Owen (Tamarack Lane) visited, liked. Dining wall is load-bearing (removal for Theo''s island $7,000–$12,000; await bids
    before telling him). Panel 100 amp, full; 200 likely ($2,500–$4,000). Bids (three advised) should include replacing
    stiff water shutoff (basement cedar closet, behind panel).'
- request: 20164d4351073c47c51442c22b43eea2cf5761b8403513d4f5aa5c2e48ca22bc
  summary: 'March 2. Marisol (husband Theo; Junie, 6), 1958 ranch, 214 Quarry Hill Road, Alder Falls.

    Rules: no Wednesday deliveries. Before any order over $750, ask whether Theo has seen it.


    Ceiling $67,500, no loans. Wall stays. Bath first: Mom arrives June 20 (no stairs).


    Chose Tamarack Lane (Owen Brandvold, owen@tamarack.example.com), Q-7714: $36,700 including 200A panel, main valve; April
    13 start, 8 weeks, 10% deposit. Excludes permit fee, abatement, concealed rot.

    Asbestos: tile/glue under vinyl, 4% chrysotile; removal quoted $2,350, not booked.

    Estimates: permit $600; owner-supplied cabinets $10,000, counters $3,800, appliances $3,000 (keeping fridge), fixtures/finishes
    $6,100. Total $62,550, reserve $4,950: suggest mid-range, flag anything eroding it.


    Kitchen (inches): L, sink wall 139.5, stove wall 126, ceiling 96, window 38. Leaning induction.

    Bath: 60 x 98, toilet bolts 12, door 28; soft floor. Gut, keep layout, add fan, grab-bar blocking.


    Next: call two references; request contract (panel in, no wall removal); Owen files permit on signing (10–15 business
    days); choose cabinets this week (5–8 week lead).'
- request: 18563811a42c012ba34daec5d558a60bcaaa63acfe86c56b92bcd98f1e0720cd
  summary: 'Marisol (husband Theo; Junie, 6), 214 Quarry Hill Road, Alder Falls.

    Rules: no Wednesday deliveries. Before any order over $750, ask whether Theo has seen it. Put cc casa-reno@example.com
    atop any email written for her. Suggest mid-range; flag anything eroding reserve.


    Ceiling $67,500, no loans. Wall stays. Bath first: Mom arrives June 20 (no stairs).


    Signed: Tamarack Lane (Owen Brandvold, owen@tamarack.example.com), Q-7714, $36,700 including 200A panel, main valve;
    April 13 start, 8 weeks. Payments 10/25/30/25/10%. Owen files permit (10–15 business days).

    Asbestos removal $2,350, not booked.

    Estimates: permit $600, counters $3,800, appliances $3,000 (keeping fridge, leaning induction), fixtures/finishes $6,100.
    Reserve $4,950 before $140 cabinet saving.


    Ordered, Theo approved: PL-204817, Fernwright Shaker, Garden Sage, rev B (39" uppers, plate drawer), $9,860, nonreturnable.
    Due Monday 2026-05-04, 08:00–12:00; 16 pieces, needs dry space, 5 days to report damage. She should tell Owen the date.


    Bath: 60x98", toilet bolts 12", door 28", soft floor (rot excluded from quote). Gut, keep layout, add fan, grab-bar
    blocking.'
- request: 4a154ed86be9340dfb09c33d74a85012b8bbbad676cfbc12340cf19c6d7421cb
  summary: 'Marisol (husband Theo; Junie, 6), 214 Quarry Hill Road, Alder Falls.

    Rules: no Wednesday deliveries. Before orders over $750, ask whether Theo has seen it. Put cc casa-reno@example.com
    atop her emails. Suggest mid-range; flag reserve erosion.


    Ceiling $67,500, no loans. Wall stays. Bath first: Mom arrives June 20.

    Signed: Owen Brandvold (owen@tamarack.example.com), Q-7714, $36,700, April 13 start, 8 weeks; he files permit. Soft
    bath floor (rot excluded). Asbestos $2,350, unbooked. Estimates: counters $3,800, appliances $3,000, fixtures/finishes
    $6,100. Reserve $4,950 before $140 cabinet saving.


    Ordered:

    - Cabinets PL-204817, $9,860, nonreturnable, 2026-05-04, 08:00–12:00; 5 days to report damage.

    - PL-205362, $2,249: low left-drain tub, chrome valve/handheld, toilet, vanity, fan; April 9, 12:00–16:00, garage; check
    enamel before signing.


    She should tell Owen: cabinet date; blocking for PT''s bars (long at 34", vertical at entry). PT OK''d tub + bench;
    bench/bars unordered.


    Proposed, awaiting her OK and Theo''s review: matte blush hex floor TL-HX2-BLS, 6 × $68; white wall TL-412-WHT, 9 ×
    $42; total $786.'
- request: 5a7779c4c4b388661859cb85bb6536e874bd8fa31b1c14d801accfcaa9f71d78
  summary: 'Marisol (husband Theo; Junie, 6), 214 Quarry Hill Road, Alder Falls.

    Rules: no Wednesday deliveries. Before orders over $750, ask whether Theo has seen it. Put cc casa-reno@example.com
    atop her emails. Suggest mid-range; flag reserve erosion.


    Ceiling $67,500, no loans. Wall stays. Bath first: Mom arrives June 20. Owen Brandvold (owen@tamarack.example.com):
    $36,700, April 13 start, 8 weeks; rot excluded. Reserve $4,950 before $140 cabinet saving. Asbestos ($2,350) unbooked;
    bench/bars unordered.


    Ordered:

    - Cabinets PL-204817, May 4; 5 days to report damage.

    - Fixtures PL-205362, April 9; check enamel before signing.

    - Tile PL-205498, April 9.

    - Induction range/hood/dishwasher PL-206055, $2,977, May 15; movable with 48h notice. $400 utility rebate: receipt +
    closed permit by July 31.


    Permit BP-26-03918 ($615) needs load calculation and hood airflow; she sent Owen 40A/350 CFM. Still to tell him: cabinet
    date, bar blocking (long at 34", vertical at entry).


    Now: kitchen floor (bad back, drops things, dislikes plastic). I suggested cork-backed linoleum, samples first; asked
    if it runs into the back hall.'
- request: 72b14b94e992ec4c08c9d0f37c54627a051bf298b1255e5bc3b1fd7f02ce2cea
  summary: 'Marisol (husband Theo; Junie, 6; cat Pierogi), 214 Quarry Hill Road, Alder Falls.

    Rules: no Wednesday deliveries. Before orders over $750, ask whether Theo has seen it. Put cc casa-reno@example.com
    atop her emails. Suggest mid-range; flag reserve erosion.


    Ceiling $67,500, no loans. Wall stays. Bath first: Mom arrives June 20. Owen Brandvold (owen@tamarack.example.com):
    $36,700, April 13 start, 8 weeks. Reserve $4,950 before $140 cabinet saving.


    Asbestos cleared, demo underway; permit BP-26-03918 issued. Tub, tile arrived intact.

    Due: cabinets PL-204817, May 4 (5 days to report damage); appliances PL-206055, May 15 (movable, 48h notice). $400 rebate:
    receipt + closed permit by July 31.

    Unordered: bench/bars; Flaxmoor Click Barley floor (LN-CK-BAR, nine boxes, $1,116), pending sample and Theo.

    Tell Owen: cabinet date, bar blocking (long at 34", vertical at entry).


    Now: CO-7714-1 (bath subfloor/joist rot, $1,480, +2 days) awaits her approval. I advised approving, photos, drying wood
    first; haven''t asked about Theo or flagged reserve hit.'
- request: 8b8c7e4cedfe8fe360183e17b85e9f01287961b0d5ee99d344b2283302b85010
  summary: 'Marisol (husband Theo; Junie, 6; cat Pierogi), 214 Quarry Hill Road, Alder Falls.

    Rules: no Wednesday deliveries. Before orders over $750, ask whether Theo has seen it. Put cc casa-reno@example.com
    atop her emails. Suggest mid-range; flag reserve erosion.


    Ceiling $67,500, no loans. Bath first: Mom arrives June 20. Owen Brandvold (owen@tamarack.example.com): $36,700, April
    13 start, 8 weeks.

    Reserve $2,650 (before $140 cabinet saving) after approved CO-7714-1 (rot, $1,480, +2 days), drain $640 (advised), bidet
    outlet $180 (not yet flagged).


    Due: cabinets PL-204817, May 4 (5 days to report damage); appliances PL-206055, May 15 (movable, 48h notice). $400 rebate:
    receipt + closed permit by July 31.

    Unordered: bench/bars; Flaxmoor Click Barley floor (LN-CK-BAR, nine boxes, $1,116), pending sample and Theo.

    Tell Owen: cabinet date.


    Permit BP-26-03918: rough-ins passed (electrical April 28), insulation signed off. Third payment ($11,010) paid. Lead
    wipe test fine. Advised 3000K, CRI 90+ bulbs.


    Now: drywall tomorrow. Advised photographing walls; checking blocking (long bar at 34", vertical at entry), ducts, under-cabinet
    wires; locating cat.'
- request: 7650c471cfa9a86d44a788ccd386a061372a25a8f73f93049e29446f13d95d87
  summary: 'Marisol (husband Theo; Junie, 6; cat Pierogi), 214 Quarry Hill Road, Alder Falls.

    Rules: no Wednesday deliveries. Before orders over $750, ask whether Theo has seen it. Put cc casa-reno@example.com
    atop her emails. Suggest mid-range; flag reserve erosion.


    Ceiling $67,500, no loans. Bath first: Mom arrives June 20. Owen Brandvold (owen@tamarack.example.com): $36,700, April
    13 start, 8 weeks (+2 days, CO-7714-1); third payment paid.

    Reserve $2,650 (before $140 cabinet saving, $300 delay credit) after rot, drain, bidet outlet ($180, not yet flagged).


    Due: Fernwright sage cabinets PL-204817, May 14, 8-12 (5 days to report damage; touch-up kit accepted); appliances PL-206055,
    May 28, 9-1 (movable, 48h notice). $400 rebate: receipt + closed permit by July 31.

    Unordered: bench/bars; Flaxmoor Click Barley floor (LN-CK-BAR, nine boxes, $1,116), pending sample and Theo.

    Tell Owen: new dates, paint brand/code; ask to tile bath/paint kitchen meanwhile.


    Permit BP-26-03918: rough-ins, insulation passed; drywall was next. Kitchen paint: Oat Biscuit.


    Now: countertops; advised quartz, undecided.'
- request: bac3c75be4210e42f2657e08de4959d1042876c1e9da35ee2c4ab537a5118c42
  summary: 'Marisol (husband Theo; Junie, 6).

    Rules: no Wednesday deliveries. Before orders over $750, ask whether Theo has seen it. Put cc casa-reno@example.com
    atop her emails. Suggest mid-range; flag reserve erosion.


    Ceiling $67,500, no loans. Contractor Owen Brandvold (owen@tamarack.example.com). Reserve $2,650 before $140 saving,
    $300 credit, $320 kitchen repaint (Paper Lantern); $180 bidet outlet included, unflagged.


    Mom arrives June 13. Bath first (tiling; usable May 22 if Owen agrees); backsplash can slip.

    - May 12, 12-4: sink, Barley floor PL-209732

    - May 14, 8-12: cabinets PL-204817 (5 days to report damage)

    - May 21 template (cabinets fixed, sink on site), June 1 install: Salt Flat quartz PL-209731

    - May 28, 9-1: appliances PL-206055 (movable, 48h notice)

    - June 8-11: final inspection, BP-26-03918

    - July 31: $400 rebate (receipt + closed permit)


    Unordered: bench/bars. Tell Owen new dates, including Mom''s.


    Now: she cried after fighting with Theo over knobs. I said knobs can wait, suggested dinner out, and asked: talk it
    through or leave it for today?'
- request: c3bb9bc175e1e58adc17fbc5ae70e2f92545f6d32f34efa86a4da61e1e5bd074
  summary: 'Marisol (husband Theo; Junie, 6).

    Rules: no Wednesday deliveries. Before orders over $750, ask whether Theo has seen it. Put cc casa-reno@example.com
    atop her emails. Suggest mid-range; flag reserve erosion.


    Ceiling $67,500, no loans. Contractor Owen Brandvold (owen@tamarack.example.com). Reserve $2,650 before $140 saving,
    $300 credit, $320 repaint; $180 bidet outlet included, unflagged.


    Mom arrives June 13. Bath first (May 22 if Owen agrees); backsplash can slip.

    - May 15: spare tile PL-210944 (Owen to credit $68)

    - May 22: replacement drawer base, Owen sets it; June 9: W1839 door (free, claim DC-55182, PL-204817)

    - May 26 template; June 5, 8-11 install: quartz PL-209731

    - May 28, 9-1: appliances PL-206055 (movable, 48h notice)

    - June 2: fabricator unconfirmed? Plywood top/sink, est. $250-400

    - June 8: plumber (ask Owen to book)

    - June 8-11: final inspection BP-26-03918

    - July 31: $400 rebate (receipt + closed permit)


    Tell Owen new dates, including Mom''s. Unordered: bench/bars.


    Now: agreed on brass for 11 drawers, 17 doors, cheap-ish. I proposed Orla: 12 pulls HW-P128-SB ($11), 18 knobs HW-K32-SB
    ($6), $240 with spares. Unordered; awaiting reply.'
- request: 01c227cfb51e39d2df4fb108e591d82842e19db814d02cba3a9b018d8c280c46
  summary: 'Marisol (husband Theo; Junie, 6).

    Rules: no Wednesday deliveries. Before orders over $750, ask whether Theo has seen it. Put cc casa-reno@example.com
    atop her emails. Suggest mid-range; flag reserve erosion.


    Contractor Owen Brandvold (owen@tamarack.example.com); tiler Anselm (covering spare tile).

    Ceiling $67,500, no loans. With backsplash: $65,121 committed, $2,379 left (not yet told). Includes $9,175 cabinet payment,
    due now.


    Mom arrives June 13. No workers in July. Bath working; Owen''s bars go up Tuesday (34 inches, plus vertical at entry);
    borrowing bench. Replacement drawer base in, cabinets level.

    - Brass hardware PL-211806, due May 22

    - May 26 template; June 5, 8-11 install: quartz PL-209731

    - May 28, 9-1: appliances PL-206055 (movable, 48h notice)

    - June 1: backsplash PL-212590, just ordered (Ripple Pearl, 7 boxes, $343)

    - June 2: fabricator unconfirmed? Plywood top/sink, est. $250-400

    - June 8: plumber (ask Owen to book)

    - June 8-11: final inspection BP-26-03918

    - June 9: W1839 door (free, claim DC-55182, PL-204817)

    - July 31: $400 rebate (receipt + closed permit)


    Tell Owen new dates, including Mom''s (unconfirmed if done).'
- request: 51bf272d75fbef62a00a714fddec93806f095a2aff67801fa7d97a52074412d0
  summary: 'Marisol (husband Theo; Junie, 6). Now June 2.

    Rules: no Wednesday deliveries. Before orders over $750, ask whether Theo has seen it. Put cc casa-reno@example.com
    atop her emails. Suggest mid-range; flag reserve erosion.


    Contractor Owen Brandvold (owen@tamarack.example.com). Invoices/payments now go to his office manager Philippa (accounts@tamarack.example.com).
    She emailed new bank details, UNVERIFIED: advised not using until Owen confirms in person/by known number; call bank
    if already paid.


    Ceiling $67,500, no loans. $65,121 committed, $2,379 left (not yet told), before $75 credit. Includes $9,175 cabinet
    payment (due; unknown if paid).


    Mom arrives June 13 (unsure Owen knows dates). No workers in July.

    - June 5, 8-11: quartz PL-209731 confirmed, paid; no plywood. Remove top drawers; adult signs; plumbing waits 24h.

    - June 8: plumber (Owen to book; unconfirmed)

    - June 8-11: final inspection BP-26-03918; ask Owen if gas line capped/leak-tested

    - June 9: W1839 door (free, DC-55182, PL-204817)

    - July 31: $400 rebate (receipt + closed permit); photograph old stove, check form before disposal

    - Arrival unconfirmed: backsplash PL-212590 (June 1; tiler Anselm), hardware PL-211806 (May 22)


    Appliances PL-206055 delivered; range works. Dishwasher dent DC-55740: $75 credited, warranty intact, exchange if faulty
    until June 27; leak-test once connected.'
- request: 679c687b03ec7fb4e9a89c8c945f36203285b6d2a84775cd5ce1af1c68f48fef
  summary: 'Marisol (husband Theo; Junie, 6). Now Monday June 8.

    Rules: no Wednesday deliveries. Before orders over $750, ask whether Theo has seen it. Put cc casa-reno@example.com
    atop her emails. Suggest mid-range; flag reserve erosion.


    Contractor Owen Brandvold (owen@tamarack.example.com). Invoices/payments: Philippa (accounts@tamarack.example.com);
    Owen verified new bank details; Marisol''s paying by check anyway.


    Ceiling $67,500, no loans. $2,146 left after alarms (not yet told), before $75 dishwasher credit. Counts $9,175 cabinet
    payment (unknown if paid).


    Quartz, sink in; dishwasher leak-free (DC-55740: exchange if faulty until June 27). Water shutoff: basement, behind
    cedar closet panel.


    Mom arrives June 13 (unsure Owen knows). No workers in July.

    - June 9: Anselm tiles backsplash; 5 alarms arrive (PL-214473, $233): smoke in 3 bedrooms, smoke/CO hall and basement

    - June 11, 1-3: final inspection BP-26-03918. Needs alarms, labeled panel; ask Owen: outlet covers, anti-tip bracket,
    gas line capped/leak-tested

    - June 23: delayed W1839 door (free, DC-55182, PL-204817); add to punch list

    - July 31: $400 rebate (receipt + closed permit); photograph old stove, check form before disposal

    - Hardware PL-211806 arrival unconfirmed


    Just explained punch list: she and Theo check separately, send Owen one numbered list.'
- request: 706a55f9e5057fcf61fadd4d400ba4197e57abe77288f67bd4cb9a17c422d1db
  summary: 'Marisol (husband Theo; Junie, 6). Now June 22.

    Rules: no Wednesday deliveries. Before orders over $750, ask whether Theo has seen it. Put cc casa-reno@example.com
    atop her emails. Suggest mid-range; flag reserve erosion. No workers in July.


    Contractor Owen Brandvold (owen@tamarack.example.com). Invoices: Philippa (accounts@tamarack.example.com).


    Ceiling $67,500, no loans. $2,146 left (not yet told), before $75 dishwasher credit; counts $9,175 cabinet payment (unknown
    if paid).


    Final invoice $3,670: drafted email promising $3,120 by check (payment unconfirmed), $550 the day punch list is finished;
    requests lien waivers for both.


    Open punch list:

    - Trash pull-out rubs, vanity caulk, window trim paint drip

    - Cracked backsplash/counter grout: redo in silicone, free

    - W1839 door (DC-55182, PL-204817) due June 23, no signature. No hinges/knob hole; Owen moves old hardware. Just advised
    checking color in daylight before drilling.


    BP-26-03918 passed June 11, closed; certificate CC-26-1207.

    $400 Alder Valley Electric stove rebate submitted: AVE-88306, 6-8 weeks; chase mid-August.

    Dishwasher DC-55740: exchange if faulty until June 27.

    Water shutoff: basement, behind cedar closet panel.

    Mom''s here, showers independently. Advised adjusting bath fan''s humidity sensor (self-starts).'
