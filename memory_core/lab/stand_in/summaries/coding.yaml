# Model-written, each from the summariser's request alone. The first attempt was kept.
- request: f5df6dd11ef516ffa3ca04ce1d97ca74b1cf400e747957ee357b238db8874e42
  summary: 'BILL-2317: Harrowby Couriers (acct_729fae, dispute HC-DSP-0418) is withholding payment on INV-202610-0009: billed
    £857.95, correct £752.44, credit £105.51.


    Rules: never delete session rows (audit); issue nothing; skip credits under £20.00, the rest go to finance as CSV, reason
    RC-METER-07, before the ledger closes 12 November.


    Fixed on fix/october-overbilling (staged, uncommitted; 28 tests pass):

    1. Since 6 October, Voltaro firmware 4.2.0 resends under new message ids: 22 duplicates. Ingest now also matches charger
    + transaction_no + started_at (CP-1359''s counter resets are real sessions). migrations/0003_mark_duplicates.sql sets
    duplicate_of, excluded from billing; irreversible, applied only to staging (restored nightly).

    2. Fixed UTC+1 made peak an hour early from 25 October; now site_timezone = "Europe/London".


    scripts/credits.py produced var/credits-2026-10.csv: 8 accounts, £398.63; 6 skipped. September unaffected.


    Outstanding: CHANGELOG.md line (README requires it), commit, CSV to finance, reply to Harrowby, deploy before November
    invoicing (both faults still live).'
