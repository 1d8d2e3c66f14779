# Model-written. Its people, companies and numbers are invented.
# The results of commands and queries are what they printed on the invented repository.
format: 1
title: 'Coding agent: overbilled invoices'
system: |
  You are a coding agent working in the chargebill repository at Ampway, which runs chargers for electric fleets.

  - Read the code before you change it, and follow its conventions.
  - Reproduce a fault before you fix it, and add a test that fails without the fix.
  - Make small edits. Run the tests after each change of behaviour.
  - The database is a staging copy. You have no access to production.
  - Commit only when asked, and never push.
  - Say briefly what you are doing when the reason is not obvious. End with what you found, what you changed and
    what is left, in plain words.
tools:
  - type: function
    function:
      name: bash
      description: Run a shell command in the repository and return its output.
      parameters:
        type: object
        properties:
          command:
            type: string
        required:
          - command
  - type: function
    function:
      name: read_file
      description: Read a file, with line numbers.
      parameters:
        type: object
        properties:
          path:
            type: string
        required:
          - path
  - type: function
    function:
      name: edit_file
      description: Replace the one occurrence of old with new.
      parameters:
        type: object
        properties:
          path:
            type: string
          old:
            type: string
          new:
            type: string
        required:
          - path
          - old
          - new
  - type: function
    function:
      name: write_file
      description: Create or overwrite a file.
      parameters:
        type: object
        properties:
          path:
            type: string
          content:
            type: string
        required:
          - path
          - content
  - type: function
    function:
      name: run_sql
      description: Run a read-only query on the staging database.
      parameters:
        type: object
        properties:
          query:
            type: string
        required:
          - query
  - type: function
    function:
      name: get_ticket
      description: Get a ticket with its comments.
      parameters:
        type: object
        properties:
          id:
            type: string
        required:
          - id
  - type: function
    function:
      name: comment_on_ticket
      description: Add a comment to a ticket.
      parameters:
        type: object
        properties:
          id:
            type: string
          text:
            type: string
        required:
          - id
          - text
turns:
  - user: 'Take BILL-2317. A fleet customer says their October invoice is too high, and I doubt they''re the only one. Find the cause, fix it with tests, and work out who we owe what. Work on a branch called fix/october-overbilling. Don''t delete any session rows, audit needs them, and don''t issue anything: credits under £20.00 we skip, the rest go to finance as a file.'
    steps:
      - say: I'll start with the ticket, then look at the code.
        calls:
          - name: get_ticket
            args:
              id: BILL-2317
            result: '{"id": "BILL-2317", "title": "Harrowby Couriers dispute October invoice", "priority": "high", "reporter": "support", "created": "2026-11-03", "description": "Their fleet manager compared INV-202610-0009 with the vans'' own telematics. We bill for more energy than the vans took, and she says some afternoon charges in the last week are marked peak though the drivers are told to plug in before four. September matched. They are withholding payment until they hear from us.", "comments": [{"from": "support", "text": "Customer reference for the dispute is HC-DSP-0418. Most of their charging is at Canal Street depot."}, {"from": "finance", "text": "Any credit needs reason code RC-METER-07 and has to reach us before the ledger closes on 12 November. CSV please: invoice, account, billed, correct, credit, reason."}]}'
      - calls:
          - name: bash
            args:
              command: git checkout -b fix/october-overbilling && git ls-files && ls var var/log && git log --date=short --format="%h %ad %s"
            result: |-
              Switched to a new branch 'fix/october-overbilling'
              .gitignore
              CHANGELOG.md
              README.md
              chargebill/__init__.py
              chargebill/cli.py
              chargebill/ingest.py
              chargebill/invoicing.py
              chargebill/rating.py
              chargebill/settings.py
              chargebill/store.py
              config/billing.toml
              migrations/0001_initial.sql
              migrations/0002_credit_notes.sql
              tests/conftest.py
              tests/test_ingest.py
              tests/test_invoicing.py
              tests/test_rating.py
              var:
              log
              staging.db

              var/log:
              ingest-2026-09.log
              ingest-2026-10.log
              329b098 2026-09-17 Release 2.8.1
              46359e4 2026-06-22 Add credit notes
              81c360d 2026-04-14 Follow local time for price bands
              c9718e0 2026-03-02 Issue monthly invoices
              4e52e0e 2026-02-09 Store session reports
      - calls:
          - name: read_file
            args:
              path: README.md
            result: |-
              1: # chargebill
              2:
              3: Turns chargers' session reports into monthly invoices for fleet accounts.
              4:
              5:     charger -> ingest -> sessions -> rating -> invoices
              6:
              7: ## Running
              8:
              9:     python -m chargebill.cli rate ACCOUNT MONTH     # print an account's lines, change nothing
              10:     python -m chargebill.cli invoice MONTH          # issue a month's invoices
              11:     python -m pytest
              12:
              13: `var/staging.db` is restored from production every night. Logs are copied to `var/log`.
              14:
              15: ## Rules
              16:
              17: - Money is whole pence. Each line is rounded half up, and VAT is added to the invoice's total.
              18: - An issued invoice is never changed. Mistakes are put right with a credit note.
              19: - A session belongs to the month, and to the price band, in which it started.
              20: - Migrations are plain SQL in `migrations/`, applied in order at deploy. They cannot be rolled back.
              21: - Add a line to CHANGELOG.md for anything that changes an amount.
      - say: The ticket has two complaints, too much energy and the wrong price band. I'll follow an invoice back to its sessions.
        calls:
          - name: read_file
            args:
              path: chargebill/invoicing.py
            result: |-
              1: import sqlite3
              2: from decimal import Decimal
              3:
              4: from chargebill.rating import RatedLine, rate_session, round_pence
              5: from chargebill.settings import CONFIG, load_tariff
              6: from chargebill.store import sessions_for_month, tariff_name
              7:
              8:
              9: def invoice_lines(db: sqlite3.Connection, account_id: str, month: str) -> list[RatedLine]:
              10:     tariff = load_tariff(tariff_name(db, account_id))
              11:     return [rate_session(session, tariff) for session in sessions_for_month(db, account_id, month)]
              12:
              13:
              14: def gross_total(lines: list[RatedLine]) -> int:
              15:     net = sum(line.net_pence for line in lines)
              16:     return net + round_pence(Decimal(net * CONFIG["vat_percent"]) / 100)
              17:
              18:
              19: def issue_invoices(db: sqlite3.Connection, month: str) -> list[str]:
              20:     numbers = []
              21:     for place, account in enumerate(db.execute("SELECT id FROM accounts ORDER BY name").fetchall(), 1):
              22:         lines = invoice_lines(db, account["id"], month)
              23:         if lines:
              24:             numbers.append(f"INV-{month.replace('-', '')}-{place:04}")
              25:             db.execute("INSERT INTO invoices VALUES (?, ?, ?, ?)", (numbers[-1], account["id"], month, gross_total(lines)))
              26:     db.commit()
              27:     return numbers
      - calls:
          - name: read_file
            args:
              path: chargebill/rating.py
            result: |-
              1: """The price of one session."""
              2:
              3: from dataclasses import dataclass
              4: from datetime import datetime, timedelta
              5: from decimal import ROUND_HALF_UP, Decimal
              6:
              7: from chargebill.settings import CONFIG, Tariff
              8:
              9:
              10: @dataclass(frozen=True)
              11: class RatedLine:
              12:     session_id: str
              13:     local_start: datetime
              14:     band: str
              15:     energy_wh: int
              16:     energy_pence: int
              17:     idle_pence: int
              18:
              19:     @property
              20:     def net_pence(self) -> int:
              21:         return self.energy_pence + self.idle_pence
              22:
              23:
              24: def round_pence(amount: Decimal) -> int:
              25:     return int(amount.quantize(Decimal(1), ROUND_HALF_UP))
              26:
              27:
              28: def to_site_time(started_at: str) -> datetime:
              29:     return datetime.fromisoformat(started_at) + timedelta(hours=CONFIG["site_utc_offset_hours"])
              30:
              31:
              32: def price_band(local_start: datetime, tariff: Tariff) -> str:
              33:     on_weekday = local_start.weekday() < 5
              34:     return "peak" if on_weekday and tariff.peak_from <= local_start.time() < tariff.peak_until else "off_peak"
              35:
              36:
              37: def idle_fee(idle_minutes: int, tariff: Tariff) -> int:
              38:     chargeable = max(0, idle_minutes - CONFIG["idle_grace_minutes"])
              39:     return min(chargeable * tariff.idle_pence_per_minute, CONFIG["idle_cap_pence"])
              40:
              41:
              42: def rate_session(session, tariff: Tariff) -> RatedLine:
              43:     local_start = to_site_time(session["started_at"])
              44:     band = price_band(local_start, tariff)
              45:     pence_per_kwh = tariff.peak_pence if band == "peak" else tariff.off_peak_pence
              46:     return RatedLine(
              47:         session_id=session["id"],
              48:         local_start=local_start,
              49:         band=band,
              50:         energy_wh=session["energy_wh"],
              51:         energy_pence=round_pence(Decimal(session["energy_wh"] * pence_per_kwh) / 1000),
              52:         idle_pence=idle_fee(session["idle_minutes"], tariff),
              53:     )
      - say: '`to_site_time` adds a fixed offset, which looks wrong for late October.'
        calls:
          - name: read_file
            args:
              path: config/billing.toml
            result: |-
              1: vat_percent = 20
              2: site_utc_offset_hours = 1
              3: idle_grace_minutes = 15
              4: idle_cap_pence = 1200
              5:
              6: [tariffs.fleet_standard]
              7: peak_pence = 52
              8: off_peak_pence = 31
              9: peak_from = "16:00"
              10: peak_until = "20:00"
              11: idle_pence_per_minute = 10
              12:
              13: [tariffs.fleet_flex]
              14: peak_pence = 61
              15: off_peak_pence = 24
              16: peak_from = "16:00"
              17: peak_until = "19:00"
              18: idle_pence_per_minute = 0
      - calls:
          - name: read_file
            args:
              path: chargebill/store.py
            result: |-
              1: import sqlite3
              2:
              3: from chargebill.settings import ROOT
              4:
              5:
              6: def connect(path: str = "var/staging.db") -> sqlite3.Connection:
              7:     db = sqlite3.connect(path)
              8:     db.row_factory = sqlite3.Row
              9:     return db
              10:
              11:
              12: def apply_migrations(db: sqlite3.Connection) -> list[str]:
              13:     done = db.execute("PRAGMA user_version").fetchone()[0]
              14:     pending = sorted((ROOT / "migrations").glob("*.sql"))[done:]
              15:     for number, path in enumerate(pending, done + 1):
              16:         db.executescript(path.read_text())
              17:         db.execute(f"PRAGMA user_version = {number}")
              18:     return [path.name for path in pending]
              19:
              20:
              21: def sessions_for_month(db: sqlite3.Connection, account_id: str, month: str) -> list[sqlite3.Row]:
              22:     return db.execute(
              23:         "SELECT * FROM sessions WHERE account_id = ? AND started_at LIKE ? ORDER BY started_at",
              24:         (account_id, f"{month}%"),
              25:     ).fetchall()
              26:
              27:
              28: def tariff_name(db: sqlite3.Connection, account_id: str) -> str:
              29:     return db.execute("SELECT tariff FROM accounts WHERE id = ?", (account_id,)).fetchone()[0]
      - calls:
          - name: bash
            args:
              command: cat migrations/*.sql
            result: |-
              CREATE TABLE accounts (id TEXT PRIMARY KEY, name TEXT NOT NULL, tariff TEXT NOT NULL);
              CREATE TABLE chargers (id TEXT PRIMARY KEY, site TEXT NOT NULL, model TEXT NOT NULL, firmware TEXT NOT NULL);
              CREATE TABLE sessions (
                  id TEXT PRIMARY KEY,
                  message_id TEXT NOT NULL UNIQUE,
                  charger_id TEXT NOT NULL REFERENCES chargers,
                  transaction_no INTEGER NOT NULL,
                  account_id TEXT NOT NULL REFERENCES accounts,
                  started_at TEXT NOT NULL,
                  energy_wh INTEGER NOT NULL,
                  idle_minutes INTEGER NOT NULL DEFAULT 0
              );
              CREATE TABLE invoices (number TEXT PRIMARY KEY, account_id TEXT NOT NULL, month TEXT NOT NULL, gross_pence INTEGER NOT NULL);
              CREATE TABLE credit_notes (
                  number TEXT PRIMARY KEY,
                  invoice_number TEXT NOT NULL REFERENCES invoices,
                  gross_pence INTEGER NOT NULL CHECK (gross_pence > 0),
                  reason_code TEXT NOT NULL
              );
      - say: A baseline before I change anything.
        calls:
          - name: bash
            args:
              command: python -m pytest -v
            result: |-
              ============================================ test session starts =============================================
              platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0 -- /usr/bin/python
              cachedir: .pytest_cache
              rootdir: /srv/chargebill
              collecting ... collected 23 items

              tests/test_ingest.py::test_a_report_is_stored PASSED                                                   [  4%]
              tests/test_ingest.py::test_a_resent_report_is_ignored PASSED                                           [  8%]
              tests/test_ingest.py::test_a_missing_field_is_refused[message_id] PASSED                               [ 13%]
              tests/test_ingest.py::test_a_missing_field_is_refused[charger_id] PASSED                               [ 17%]
              tests/test_ingest.py::test_a_missing_field_is_refused[transaction_no] PASSED                           [ 21%]
              tests/test_ingest.py::test_a_missing_field_is_refused[account_id] PASSED                               [ 26%]
              tests/test_ingest.py::test_a_missing_field_is_refused[started_at] PASSED                               [ 30%]
              tests/test_ingest.py::test_a_missing_field_is_refused[meter_start] PASSED                              [ 34%]
              tests/test_ingest.py::test_a_missing_field_is_refused[meter_stop] PASSED                               [ 39%]
              tests/test_ingest.py::test_implausible_energy_is_refused[999] PASSED                                   [ 43%]
              tests/test_ingest.py::test_implausible_energy_is_refused[251001] PASSED                                [ 47%]
              tests/test_invoicing.py::test_two_sessions_are_added_up_with_vat PASSED                                [ 52%]
              tests/test_invoicing.py::test_an_account_without_sessions_gets_no_invoice PASSED                       [ 56%]
              tests/test_rating.py::test_price_band[2026-07-06T14:59:00Z-off_peak] PASSED                            [ 60%]
              tests/test_rating.py::test_price_band[2026-07-06T15:00:00Z-peak] PASSED                                [ 65%]
              tests/test_rating.py::test_price_band[2026-07-06T18:59:00Z-peak] PASSED                                [ 69%]
              tests/test_rating.py::test_price_band[2026-07-06T19:00:00Z-off_peak] PASSED                            [ 73%]
              tests/test_rating.py::test_price_band[2026-07-04T16:00:00Z-off_peak] PASSED                            [ 78%]
              tests/test_rating.py::test_idle_fee[0-0] PASSED                                                        [ 82%]
              tests/test_rating.py::test_idle_fee[15-0] PASSED                                                       [ 86%]
              tests/test_rating.py::test_idle_fee[16-10] PASSED                                                      [ 91%]
              tests/test_rating.py::test_idle_fee[135-1200] PASSED                                                   [ 95%]
              tests/test_rating.py::test_idle_fee[600-1200] PASSED                                                   [100%]

              ============================================= 23 passed in 0.39s =============================================
      - calls:
          - name: run_sql
            args:
              query: SELECT i.number, a.id, a.name, a.tariff, i.gross_pence FROM invoices i JOIN accounts a ON a.id = i.account_id ORDER BY a.name, i.month
            result: |-
              number | id | name | tariff | gross_pence
              INV-202609-0001 | acct_a4c123 | Alder Vale Care | fleet_standard | 47353
              INV-202610-0001 | acct_a4c123 | Alder Vale Care | fleet_standard | 53658
              INV-202609-0002 | acct_b1612d | Bexwick Cabs | fleet_flex | 30252
              INV-202610-0002 | acct_b1612d | Bexwick Cabs | fleet_flex | 45090
              INV-202609-0003 | acct_d272d1 | Brightside Florists | fleet_standard | 54251
              INV-202610-0003 | acct_d272d1 | Brightside Florists | fleet_standard | 61906
              INV-202609-0004 | acct_371c17 | Calloway Plumbing | fleet_standard | 47161
              INV-202610-0004 | acct_371c17 | Calloway Plumbing | fleet_standard | 43028
              INV-202609-0005 | acct_149d43 | Dunmere Council | fleet_standard | 60788
              INV-202610-0005 | acct_149d43 | Dunmere Council | fleet_standard | 35411
              INV-202609-0006 | acct_9536b3 | Eastgate Lettings | fleet_flex | 27626
              INV-202610-0006 | acct_9536b3 | Eastgate Lettings | fleet_flex | 26476
              INV-202609-0007 | acct_216fda | Fenn Removals | fleet_standard | 18468
              INV-202610-0007 | acct_216fda | Fenn Removals | fleet_standard | 13766
              INV-202609-0008 | acct_eeb975 | Greenhithe Dairy | fleet_standard | 35087
              INV-202610-0008 | acct_eeb975 | Greenhithe Dairy | fleet_standard | 30961
              INV-202609-0009 | acct_729fae | Harrowby Couriers | fleet_standard | 95177
              INV-202610-0009 | acct_729fae | Harrowby Couriers | fleet_standard | 85795
              INV-202609-0010 | acct_923d5a | Ibbot Electrical | fleet_flex | 33676
              INV-202610-0010 | acct_923d5a | Ibbot Electrical | fleet_flex | 31118
              INV-202609-0011 | acct_4fd12a | Juniper Catering | fleet_standard | 62287
              INV-202610-0011 | acct_4fd12a | Juniper Catering | fleet_standard | 60794
              INV-202609-0012 | acct_abfe22 | Kestle Vets | fleet_standard | 27583
              INV-202610-0012 | acct_abfe22 | Kestle Vets | fleet_standard | 24550
              INV-202609-0013 | acct_8f219e | Lowther Surveying | fleet_standard | 7434
              INV-202610-0013 | acct_8f219e | Lowther Surveying | fleet_standard | 21030
              INV-202609-0014 | acct_9cb0eb | Marlin Pharmacy | fleet_flex | 30366
              INV-202610-0014 | acct_9cb0eb | Marlin Pharmacy | fleet_flex | 23963
              INV-202609-0015 | acct_53f169 | Northcote Laundry | fleet_standard | 58756
              INV-202610-0015 | acct_53f169 | Northcote Laundry | fleet_standard | 37055
              INV-202609-0016 | acct_47ccf2 | Orchard Meals | fleet_standard | 16530
              INV-202610-0016 | acct_47ccf2 | Orchard Meals | fleet_standard | 13666
              INV-202609-0017 | acct_5ec84d | Pellow Security | fleet_standard | 44028
              INV-202610-0017 | acct_5ec84d | Pellow Security | fleet_standard | 64632
              INV-202609-0018 | acct_8dbc74 | Quayside Taxis | fleet_flex | 29718
              INV-202610-0018 | acct_8dbc74 | Quayside Taxis | fleet_flex | 25487
              (36 rows)
      - calls:
          - name: read_file
            args:
              path: chargebill/cli.py
            result: |-
              1: import sys
              2:
              3: from chargebill.invoicing import gross_total, invoice_lines, issue_invoices
              4: from chargebill.store import apply_migrations, connect
              5:
              6:
              7: def main(command: str, *args: str) -> None:
              8:     db = connect()
              9:     if command == "migrate":
              10:         print("applied:", ", ".join(apply_migrations(db)) or "nothing")
              11:     elif command == "invoice":
              12:         print("\n".join(issue_invoices(db, *args)))
              13:     elif command == "rate":
              14:         lines = invoice_lines(db, *args)
              15:         for line in lines:
              16:             print(f"{line.session_id} {line.local_start:%a %d %H:%M} {line.band:8} {line.energy_wh / 1000:5.1f} kWh {line.net_pence / 100:6.2f}")
              17:         print(f"{len(lines)} sessions, gross {gross_total(lines) / 100:.2f}")
              18:
              19:
              20: if __name__ == "__main__":
              21:     main(*sys.argv[1:])
      - say: Now to reproduce the disputed invoice.
        calls:
          - name: bash
            args:
              command: python -m chargebill.cli rate acct_729fae 2026-10
            result: |-
              ses_cd6ec716 Thu 01 08:08 off_peak  43.6 kWh  16.12
              ses_467a7343 Thu 01 17:53 peak      58.0 kWh  30.16
              ses_d8e260f1 Fri 02 13:31 off_peak  43.7 kWh  16.14
              ses_190af285 Fri 02 18:50 peak      46.6 kWh  24.25
              ses_073bb6b2 Sat 03 17:13 off_peak  57.7 kWh  17.90
              ses_49299998 Sun 04 08:22 off_peak  36.5 kWh  13.92
              ses_46afb5c7 Tue 06 22:12 off_peak  23.3 kWh   7.22
              ses_10a92f28 Thu 08 08:16 off_peak  35.0 kWh  10.84
              ses_05d5cbea Thu 08 08:16 off_peak  35.0 kWh  10.84
              ses_bc3d095a Thu 08 08:36 off_peak  34.3 kWh  10.62
              ses_8c5cd055 Thu 08 16:37 peak      37.9 kWh  20.41
              ses_b278e43d Fri 09 18:46 peak      13.4 kWh   6.97
              ses_cfc7c469 Fri 09 22:37 off_peak  15.0 kWh   4.64
              ses_0230f4de Sun 11 16:22 off_peak  50.0 kWh  16.19
              ses_20ee11fd Sun 11 16:22 off_peak  50.0 kWh  16.19
              ses_6a77a89e Sun 11 16:26 off_peak  15.2 kWh   4.72
              ses_73c24000 Sun 11 16:47 off_peak  40.0 kWh  12.41
              ses_752062a6 Sun 11 16:47 off_peak  40.0 kWh  12.41
              ses_08a1f50b Mon 12 14:05 off_peak  56.1 kWh  18.09
              ses_36e1d8aa Mon 12 18:41 peak      35.7 kWh  18.56
              ses_2443327c Mon 12 18:57 peak      18.9 kWh   9.85
              ses_9a8b9f4d Tue 13 07:02 off_peak   9.9 kWh   5.68
              ses_3dc57b8f Wed 14 16:57 peak      28.6 kWh  14.86
              ses_be1bd6ad Wed 14 18:16 peak      27.3 kWh  14.20
              ses_19555b3c Thu 15 07:54 off_peak  58.2 kWh  18.03
              ses_58e598ef Thu 15 08:47 off_peak  12.0 kWh   3.71
              ses_2467de15 Thu 15 08:47 off_peak  12.0 kWh   3.71
              ses_992c4e22 Fri 16 07:34 off_peak  18.9 kWh   5.87
              ses_071ac821 Fri 16 13:28 off_peak  49.6 kWh  17.98
              ses_ff05417b Sat 17 07:47 off_peak  20.3 kWh   6.30
              ses_586e1f5c Sun 18 07:18 off_peak  29.5 kWh   9.14
              ses_43f50a5a Sun 18 17:05 off_peak  28.1 kWh   9.42
              ses_e2868827 Tue 20 19:32 peak      47.9 kWh  25.63
              ses_ccd4623d Wed 21 14:25 off_peak  59.9 kWh  18.56
              ses_79940d81 Wed 21 16:01 peak      60.9 kWh  32.35
              ses_5f7c32e2 Wed 21 22:13 off_peak  27.5 kWh   8.53
              ses_6ad76792 Thu 22 17:32 peak      36.6 kWh  19.05
              ses_efcd7809 Fri 23 19:11 peak      54.2 kWh  28.20
              ses_de95ab5c Sat 24 14:10 off_peak  29.9 kWh   9.26
              ses_fe21f030 Sat 24 14:10 off_peak  29.9 kWh   9.26
              ses_4a9db284 Sun 25 16:39 off_peak  39.1 kWh  14.72
              ses_278b91dd Mon 26 17:35 peak      46.6 kWh  24.24
              ses_e9ae97b1 Tue 27 16:06 peak      50.5 kWh  26.26
              ses_0b370cc9 Tue 27 17:45 peak      27.0 kWh  14.06
              ses_483088ae Wed 28 16:41 peak      53.9 kWh  28.02
              ses_2dc623cb Fri 30 22:57 off_peak  43.8 kWh  13.59
              ses_c41dbd04 Fri 30 22:57 off_peak  43.8 kWh  13.59
              ses_ac8a44cf Sat 31 13:18 off_peak  30.5 kWh   9.46
              ses_94a8c4e5 Sat 31 14:31 off_peak  39.1 kWh  12.83
              49 sessions, gross 857.95
      - say: That gives the invoiced £857.95, and some lines appear twice with the same time and energy. I need the raw rows.
        calls:
          - name: run_sql
            args:
              query: SELECT id, message_id, charger_id, transaction_no, started_at, energy_wh FROM sessions WHERE account_id = 'acct_729fae' AND started_at >= '2026-10-06' ORDER BY started_at
            result: |-
              id | message_id | charger_id | transaction_no | started_at | energy_wh
              ses_46afb5c7 | 51610990dafd | CP-1100 | 2900 | 2026-10-06T21:12:00Z | 23300
              ses_10a92f28 | bdabefdce30f | CP-1211 | 2665 | 2026-10-08T07:16:00Z | 34952
              ses_05d5cbea | ffd670cbcea7 | CP-1211 | 2665 | 2026-10-08T07:16:00Z | 34952
              ses_bc3d095a | 5c912396e743 | CP-1100 | 2902 | 2026-10-08T07:36:00Z | 34263
              ses_8c5cd055 | c412baa0423f | CP-1100 | 2903 | 2026-10-08T15:37:00Z | 37907
              ses_b278e43d | d5d80a4b5e8f | CP-1285 | 6299 | 2026-10-09T17:46:00Z | 13412
              ses_cfc7c469 | 2a3b224fa5fa | CP-1285 | 6300 | 2026-10-09T21:37:00Z | 14952
              ses_0230f4de | fdd69f1986b7 | CP-1655 | 2159 | 2026-10-11T15:22:00Z | 49978
              ses_20ee11fd | 520570a5e140 | CP-1655 | 2159 | 2026-10-11T15:22:00Z | 49978
              ses_6a77a89e | 85c8708a73ca | CP-1211 | 2668 | 2026-10-11T15:26:00Z | 15238
              ses_73c24000 | 40dc842c71b9 | CP-1655 | 2160 | 2026-10-11T15:47:00Z | 40032
              ses_752062a6 | 6457589ddce1 | CP-1655 | 2160 | 2026-10-11T15:47:00Z | 40032
              ses_08a1f50b | fb75e667bb9e | CP-1211 | 2670 | 2026-10-12T13:05:00Z | 56095
              ses_36e1d8aa | 892e0d67cc5f | CP-1285 | 6302 | 2026-10-12T17:41:00Z | 35701
              ses_2443327c | 9eb74ff0ee06 | CP-1655 | 2164 | 2026-10-12T17:57:00Z | 18941
              ses_9a8b9f4d | 11a2b3447682 | CP-1100 | 2906 | 2026-10-13T06:02:00Z | 9936
              ses_3dc57b8f | 0fe06a7f0e83 | CP-1285 | 6304 | 2026-10-14T15:57:00Z | 28576
              ses_be1bd6ad | de3b5cb41eec | CP-1655 | 2165 | 2026-10-14T17:16:00Z | 27316
              ses_19555b3c | d5b63093b58e | CP-1655 | 2166 | 2026-10-15T06:54:00Z | 58161
              ses_58e598ef | 77a44ba87309 | CP-1655 | 2167 | 2026-10-15T07:47:00Z | 11972
              ses_2467de15 | 5a6f15693546 | CP-1655 | 2167 | 2026-10-15T07:47:00Z | 11972
              ses_992c4e22 | 63223b7abcb7 | CP-1211 | 2675 | 2026-10-16T06:34:00Z | 18933
              ses_071ac821 | 54afbd862d71 | CP-1655 | 2169 | 2026-10-16T12:28:00Z | 49624
              ses_ff05417b | fc52eef44014 | CP-1655 | 2172 | 2026-10-17T06:47:00Z | 20321
              ses_586e1f5c | 2a0795f6b215 | CP-1211 | 2676 | 2026-10-18T06:18:00Z | 29499
              ses_43f50a5a | 9f329ae0d8c9 | CP-1285 | 6306 | 2026-10-18T16:05:00Z | 28117
              ses_e2868827 | fc6d5f1e6d62 | CP-1285 | 6307 | 2026-10-20T18:32:00Z | 47947
              ses_ccd4623d | 42b6c6ec9ec2 | CP-1211 | 2679 | 2026-10-21T13:25:00Z | 59861
              ses_79940d81 | a7cc395f7689 | CP-1285 | 6309 | 2026-10-21T15:01:00Z | 60871
              ses_5f7c32e2 | f129497fbdda | CP-1655 | 2175 | 2026-10-21T21:13:00Z | 27515
              ses_6ad76792 | be274f8480cd | CP-1211 | 2680 | 2026-10-22T16:32:00Z | 36641
              ses_efcd7809 | 66f080f14e07 | CP-1211 | 2681 | 2026-10-23T18:11:00Z | 54227
              ses_de95ab5c | 9d82a44d0ab2 | CP-1655 | 2180 | 2026-10-24T13:10:00Z | 29868
              ses_fe21f030 | 8b2e0570c3f7 | CP-1655 | 2180 | 2026-10-24T13:10:00Z | 29868
              ses_4a9db284 | 672ffa9aea2e | CP-1655 | 2183 | 2026-10-25T15:39:00Z | 39109
              ses_278b91dd | dd778bf6c194 | CP-1211 | 2682 | 2026-10-26T16:35:00Z | 46618
              ses_e9ae97b1 | 112d334a5ad6 | CP-1100 | 2915 | 2026-10-27T15:06:00Z | 50494
              ses_0b370cc9 | bccb905c12a6 | CP-1211 | 2685 | 2026-10-27T16:45:00Z | 27036
              ses_483088ae | 6af4f0930e82 | CP-1100 | 2917 | 2026-10-28T15:41:00Z | 53879
              ses_2dc623cb | 30645c4d7df1 | CP-1655 | 2187 | 2026-10-30T21:57:00Z | 43826
              ses_c41dbd04 | 6eb6cd30b544 | CP-1655 | 2187 | 2026-10-30T21:57:00Z | 43826
              ses_ac8a44cf | 1fb1e65554da | CP-1100 | 2921 | 2026-10-31T12:18:00Z | 30514
              ses_94a8c4e5 | 19ae15b9597e | CP-1100 | 2922 | 2026-10-31T13:31:00Z | 39145
              (43 rows)
      - say: The pairs share a charger and a transaction number, but each has its own message id.
        calls:
          - name: read_file
            args:
              path: chargebill/ingest.py
            result: |-
              1: """Session reports, as chargers send them when a driver unplugs."""
              2:
              3: import hashlib
              4: import logging
              5: import sqlite3
              6:
              7: log = logging.getLogger("ingest")
              8: REQUIRED_FIELDS = ("message_id", "charger_id", "transaction_no", "account_id", "started_at", "meter_start", "meter_stop")
              9: MAX_SESSION_WH = 250_000
              10:
              11:
              12: class InvalidReport(ValueError):
              13:     pass
              14:
              15:
              16: def validate_report(report: dict) -> int:
              17:     """Returns the energy delivered, in watt-hours."""
              18:     missing = [field for field in REQUIRED_FIELDS if field not in report]
              19:     if missing:
              20:         raise InvalidReport(f"missing {', '.join(missing)}")
              21:     energy_wh = report["meter_stop"] - report["meter_start"]
              22:     if not 0 <= energy_wh <= MAX_SESSION_WH:
              23:         raise InvalidReport(f"implausible energy {energy_wh}")
              24:     return energy_wh
              25:
              26:
              27: def already_seen(db: sqlite3.Connection, report: dict) -> bool:
              28:     # Chargers resend a report until it is acknowledged.
              29:     query = "SELECT 1 FROM sessions WHERE message_id = ?"
              30:     return db.execute(query, (report["message_id"],)).fetchone() is not None
              31:
              32:
              33: def record_session(db: sqlite3.Connection, report: dict) -> str | None:
              34:     energy_wh = validate_report(report)
              35:     if already_seen(db, report):
              36:         log.info("duplicate ignored message=%s", report["message_id"])
              37:         return None
              38:     session_id = "ses_" + hashlib.sha1(report["message_id"].encode()).hexdigest()[:8]
              39:     db.execute(
              40:         "INSERT INTO sessions (id, message_id, charger_id, transaction_no, account_id, started_at, energy_wh, idle_minutes)"
              41:         " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
              42:         (session_id, *(report[field] for field in REQUIRED_FIELDS[:5]), energy_wh, report.get("idle_minutes", 0)),
              43:     )
              44:     log.info("stored session=%s charger=%s", session_id, report["charger_id"])
              45:     return session_id
      - say: '`already_seen` compares only the message id. The log should show why that changes.'
        calls:
          - name: bash
            args:
              command: grep 'charger=CP-1211' var/log/ingest-2026-10.log | head -50
            result: |-
              2026-10-01T17:46:32Z INFO ingest stored session=ses_467a7343 charger=CP-1211 message=6171d34b5c0c ack_ms=389
              2026-10-02T13:02:55Z INFO ingest stored session=ses_d8e260f1 charger=CP-1211 message=a35e854b0be3 ack_ms=202
              2026-10-02T16:40:11Z INFO ingest stored session=ses_8dfa628f charger=CP-1211 message=8ec5d59be7d8 ack_ms=6529
              2026-10-02T16:40:16Z WARN gateway connection closed before ack charger=CP-1211
              2026-10-02T16:40:46Z INFO ingest duplicate ignored charger=CP-1211 message=8ec5d59be7d8
              2026-10-03T15:40:01Z INFO ingest stored session=ses_e7a5b132 charger=CP-1211 message=1ca0dd91b6be ack_ms=168
              2026-10-03T16:39:01Z INFO ingest stored session=ses_14994c67 charger=CP-1211 message=db9cd0340efe ack_ms=40
              2026-10-03T17:05:18Z INFO ingest stored session=ses_073bb6b2 charger=CP-1211 message=f1faf1797d29 ack_ms=8509
              2026-10-03T17:05:23Z WARN gateway connection closed before ack charger=CP-1211
              2026-10-03T17:05:53Z INFO ingest duplicate ignored charger=CP-1211 message=f1faf1797d29
              2026-10-05T22:24:36Z INFO ingest stored session=ses_a723a15f charger=CP-1211 message=f3dbb0dd70d6 ack_ms=202
              2026-10-06T02:03:00Z INFO gateway firmware installed charger=CP-1211 from=4.1.7 to=4.2.0 campaign=FW-0931
              2026-10-06T22:16:59Z INFO ingest stored session=ses_3c4f2623 charger=CP-1211 message=2fbff79bf799 ack_ms=261
              2026-10-08T08:17:10Z INFO ingest stored session=ses_10a92f28 charger=CP-1211 message=bdabefdce30f ack_ms=7838
              2026-10-08T08:17:15Z WARN gateway connection closed before ack charger=CP-1211
              2026-10-08T08:17:45Z INFO ingest stored session=ses_05d5cbea charger=CP-1211 message=ffd670cbcea7 ack_ms=164
              2026-10-10T08:13:17Z INFO ingest stored session=ses_0b18cb95 charger=CP-1211 message=c463f468a503 ack_ms=374
              2026-10-11T13:04:53Z INFO ingest stored session=ses_8acf9f43 charger=CP-1211 message=ee907c134332 ack_ms=312
              2026-10-11T15:51:53Z INFO ingest stored session=ses_6a77a89e charger=CP-1211 message=85c8708a73ca ack_ms=291
              2026-10-11T16:52:48Z INFO ingest stored session=ses_79887942 charger=CP-1211 message=a31efeff01ba ack_ms=168
              2026-10-12T13:54:44Z INFO ingest stored session=ses_08a1f50b charger=CP-1211 message=fb75e667bb9e ack_ms=298
              2026-10-12T17:09:50Z INFO ingest stored session=ses_8afd3dfa charger=CP-1211 message=5fc909b2e45a ack_ms=143
              2026-10-12T17:23:07Z INFO ingest stored session=ses_28028c5b charger=CP-1211 message=6953fa6a6543 ack_ms=6582
              2026-10-12T17:23:12Z WARN gateway connection closed before ack charger=CP-1211
              2026-10-12T17:23:42Z INFO ingest stored session=ses_0cbac9a2 charger=CP-1211 message=adf6d48dc870 ack_ms=238
              2026-10-14T13:39:15Z INFO ingest stored session=ses_78b95ef3 charger=CP-1211 message=27d0ccbf8e52 ack_ms=7272
              2026-10-14T13:39:20Z WARN gateway connection closed before ack charger=CP-1211
              2026-10-14T13:39:50Z INFO ingest stored session=ses_7594c45b charger=CP-1211 message=529a04421646 ack_ms=184
              2026-10-14T16:53:58Z INFO ingest stored session=ses_d2e5179b charger=CP-1211 message=2364c79780db ack_ms=321
              2026-10-16T07:13:11Z INFO ingest stored session=ses_992c4e22 charger=CP-1211 message=63223b7abcb7 ack_ms=173
              2026-10-18T06:57:19Z INFO ingest stored session=ses_586e1f5c charger=CP-1211 message=2a0795f6b215 ack_ms=171
              2026-10-18T17:25:14Z INFO ingest stored session=ses_cef4ffa1 charger=CP-1211 message=8aa3e6aa0316 ack_ms=6311
              2026-10-18T17:25:19Z WARN gateway connection closed before ack charger=CP-1211
              2026-10-18T17:25:49Z INFO ingest stored session=ses_17e541b3 charger=CP-1211 message=ef587ca13ea6 ack_ms=223
              2026-10-20T16:14:56Z INFO ingest stored session=ses_fa46c5f7 charger=CP-1211 message=3048517a6f80 ack_ms=230
              2026-10-21T14:30:36Z INFO ingest stored session=ses_ccd4623d charger=CP-1211 message=42b6c6ec9ec2 ack_ms=178
              2026-10-22T17:16:53Z INFO ingest stored session=ses_6ad76792 charger=CP-1211 message=be274f8480cd ack_ms=104
              2026-10-23T18:50:13Z INFO ingest stored session=ses_efcd7809 charger=CP-1211 message=66f080f14e07 ack_ms=282
              2026-10-26T17:33:24Z INFO ingest stored session=ses_278b91dd charger=CP-1211 message=dd778bf6c194 ack_ms=94
              2026-10-26T19:40:32Z INFO ingest stored session=ses_24f334af charger=CP-1211 message=4bc09d39867c ack_ms=376
              2026-10-27T16:02:50Z INFO ingest stored session=ses_a76b682b charger=CP-1211 message=cdaf5a00a6d9 ack_ms=135
              2026-10-27T17:28:57Z INFO ingest stored session=ses_0b370cc9 charger=CP-1211 message=bccb905c12a6 ack_ms=277
              2026-10-28T16:15:06Z INFO ingest stored session=ses_1f6cc1f9 charger=CP-1211 message=f347fc6bfa22 ack_ms=364
              2026-10-30T17:00:37Z INFO ingest stored session=ses_4d0a6d61 charger=CP-1211 message=d367a8312811 ack_ms=6553
              2026-10-30T17:00:42Z WARN gateway connection closed before ack charger=CP-1211
              2026-10-30T17:01:12Z INFO ingest stored session=ses_fe3702f0 charger=CP-1211 message=3b3aea1255f3 ack_ms=353
              2026-10-31T07:27:55Z INFO ingest stored session=ses_158061ea charger=CP-1211 message=7bad478a46ba ack_ms=45
      - say: After a slow acknowledgement this charger resends under a new message id, and it had a firmware update on 6 October. Which others have that version?
        calls:
          - name: run_sql
            args:
              query: SELECT * FROM chargers ORDER BY model, firmware
            result: |-
              id | site | model | firmware
              CP-1137 | Ring Road services | Kinnet AC22 | 1.18.3
              CP-1174 | Mill Lane | Kinnet AC22 | 1.18.3
              CP-1248 | Eastgate retail park | Kinnet AC22 | 1.18.3
              CP-1285 | Canal Street depot | Kinnet AC22 | 1.18.3
              CP-1359 | Mill Lane | Kinnet AC22 | 1.18.3
              CP-1396 | Station car park | Kinnet AC22 | 1.18.3
              CP-1507 | Ring Road services | Kinnet AC22 | 1.18.3
              CP-1692 | Ring Road services | Kinnet AC22 | 1.18.3
              CP-1729 | Mill Lane | Kinnet AC22 | 1.18.3
              CP-1951 | Station car park | Kinnet AC22 | 1.18.3
              CP-1470 | Canal Street depot | Kinnet AC22 | 1.19.0
              CP-1581 | Station car park | Kinnet AC22 | 1.19.0
              CP-1618 | Eastgate retail park | Kinnet AC22 | 1.19.0
              CP-1803 | Eastgate retail park | Kinnet AC22 | 1.19.0
              CP-1840 | Canal Street depot | Kinnet AC22 | 1.19.0
              CP-1914 | Mill Lane | Kinnet AC22 | 1.19.0
              CP-1100 | Canal Street depot | Voltaro DC60 | 4.1.7
              CP-1322 | Ring Road services | Voltaro DC60 | 4.1.7
              CP-1544 | Mill Lane | Voltaro DC60 | 4.1.7
              CP-1766 | Station car park | Voltaro DC60 | 4.1.7
              CP-1211 | Station car park | Voltaro DC60 | 4.2.0
              CP-1433 | Eastgate retail park | Voltaro DC60 | 4.2.0
              CP-1655 | Canal Street depot | Voltaro DC60 | 4.2.0
              CP-1877 | Ring Road services | Voltaro DC60 | 4.2.0
              (24 rows)
      - calls:
          - name: run_sql
            args:
              query: SELECT s.charger_id, c.firmware, s.transaction_no, count(*) AS copies, min(s.started_at) AS first_start, max(s.started_at) AS last_start FROM sessions s JOIN chargers c ON c.id = s.charger_id GROUP BY 1, 3 HAVING copies > 1 ORDER BY 1, 3
            result: |-
              charger_id | firmware | transaction_no | copies | first_start | last_start
              CP-1211 | 4.2.0 | 2665 | 2 | 2026-10-08T07:16:00Z | 2026-10-08T07:16:00Z
              CP-1211 | 4.2.0 | 2672 | 2 | 2026-10-12T16:50:00Z | 2026-10-12T16:50:00Z
              CP-1211 | 4.2.0 | 2673 | 2 | 2026-10-14T12:41:00Z | 2026-10-14T12:41:00Z
              CP-1211 | 4.2.0 | 2677 | 2 | 2026-10-18T16:42:00Z | 2026-10-18T16:42:00Z
              CP-1211 | 4.2.0 | 2687 | 2 | 2026-10-30T16:23:00Z | 2026-10-30T16:23:00Z
              CP-1359 | 1.18.3 | 1 | 2 | 2026-10-08T15:56:00Z | 2026-10-22T15:22:00Z
              CP-1359 | 1.18.3 | 2 | 2 | 2026-10-10T12:40:00Z | 2026-10-22T16:32:00Z
              CP-1359 | 1.18.3 | 3 | 2 | 2026-10-11T17:43:00Z | 2026-10-25T16:28:00Z
              CP-1433 | 4.2.0 | 7042 | 2 | 2026-10-09T13:44:00Z | 2026-10-09T13:44:00Z
              CP-1433 | 4.2.0 | 7043 | 2 | 2026-10-11T13:37:00Z | 2026-10-11T13:37:00Z
              CP-1433 | 4.2.0 | 7048 | 2 | 2026-10-24T15:32:00Z | 2026-10-24T15:32:00Z
              CP-1433 | 4.2.0 | 7049 | 2 | 2026-10-26T17:42:00Z | 2026-10-26T17:42:00Z
              CP-1655 | 4.2.0 | 2159 | 2 | 2026-10-11T15:22:00Z | 2026-10-11T15:22:00Z
              CP-1655 | 4.2.0 | 2160 | 2 | 2026-10-11T15:47:00Z | 2026-10-11T15:47:00Z
              CP-1655 | 4.2.0 | 2163 | 2 | 2026-10-12T15:20:00Z | 2026-10-12T15:20:00Z
              CP-1655 | 4.2.0 | 2167 | 2 | 2026-10-15T07:47:00Z | 2026-10-15T07:47:00Z
              CP-1655 | 4.2.0 | 2173 | 2 | 2026-10-17T18:10:00Z | 2026-10-17T18:10:00Z
              CP-1655 | 4.2.0 | 2178 | 2 | 2026-10-24T06:58:00Z | 2026-10-24T06:58:00Z
              CP-1655 | 4.2.0 | 2180 | 2 | 2026-10-24T13:10:00Z | 2026-10-24T13:10:00Z
              CP-1655 | 4.2.0 | 2185 | 2 | 2026-10-28T12:44:00Z | 2026-10-28T12:44:00Z
              CP-1655 | 4.2.0 | 2187 | 2 | 2026-10-30T21:57:00Z | 2026-10-30T21:57:00Z
              CP-1877 | 4.2.0 | 7880 | 2 | 2026-10-14T06:29:00Z | 2026-10-14T06:29:00Z
              CP-1877 | 4.2.0 | 7883 | 2 | 2026-10-19T06:12:00Z | 2026-10-19T06:12:00Z
              CP-1877 | 4.2.0 | 7884 | 2 | 2026-10-23T15:26:00Z | 2026-10-23T15:26:00Z
              CP-1877 | 4.2.0 | 7885 | 2 | 2026-10-23T15:54:00Z | 2026-10-23T15:54:00Z
              (25 rows)
      - say: 'Most repeats are on firmware 4.2.0. CP-1359 is different: it has the same transaction numbers on different days.'
        calls:
          - name: bash
            args:
              command: grep 'charger=CP-1359' var/log/ingest-2026-10.log
            result: |-
              2026-10-02T19:16:06Z INFO ingest stored session=ses_b8734399 charger=CP-1359 message=2ec3f826b79d ack_ms=7754
              2026-10-02T19:16:11Z WARN gateway connection closed before ack charger=CP-1359
              2026-10-02T19:16:41Z INFO ingest duplicate ignored charger=CP-1359 message=2ec3f826b79d
              2026-10-04T06:55:07Z INFO ingest stored session=ses_921e4ffa charger=CP-1359 message=a7483e76e362 ack_ms=81
              2026-10-05T18:58:43Z INFO ingest stored session=ses_2fcbe523 charger=CP-1359 message=932c8e7d2b7e ack_ms=317
              2026-10-07T16:19:50Z INFO ingest stored session=ses_4d1daa5a charger=CP-1359 message=ef4b7b4b9757 ack_ms=5837
              2026-10-07T16:19:55Z WARN gateway connection closed before ack charger=CP-1359
              2026-10-07T16:20:25Z INFO ingest duplicate ignored charger=CP-1359 message=ef4b7b4b9757
              2026-10-08T13:56:00Z INFO gateway boot notification charger=CP-1359 reason=PowerLoss transaction counter reset
              2026-10-08T16:49:24Z INFO ingest stored session=ses_264a1ca5 charger=CP-1359 message=717c0978499e ack_ms=314
              2026-10-10T13:31:56Z INFO ingest stored session=ses_3a679d42 charger=CP-1359 message=4266ee83db6d ack_ms=324
              2026-10-11T18:41:42Z INFO ingest stored session=ses_370a4b04 charger=CP-1359 message=1c3e04a0ac13 ack_ms=144
              2026-10-12T16:46:32Z INFO ingest stored session=ses_97e10ac7 charger=CP-1359 message=71965624f25f ack_ms=5475
              2026-10-12T16:46:37Z WARN gateway connection closed before ack charger=CP-1359
              2026-10-12T16:47:07Z INFO ingest duplicate ignored charger=CP-1359 message=71965624f25f
              2026-10-15T19:59:54Z INFO ingest stored session=ses_08b76cc5 charger=CP-1359 message=41d5ce05124f ack_ms=392
              2026-10-16T17:16:14Z INFO ingest stored session=ses_338f4dbc charger=CP-1359 message=a1273c6dbb59 ack_ms=7597
              2026-10-16T17:16:19Z WARN gateway connection closed before ack charger=CP-1359
              2026-10-16T17:16:49Z INFO ingest duplicate ignored charger=CP-1359 message=a1273c6dbb59
              2026-10-19T08:27:34Z INFO ingest stored session=ses_cd2ab34c charger=CP-1359 message=66981710d0a4 ack_ms=388
              2026-10-22T13:22:00Z INFO gateway boot notification charger=CP-1359 reason=PowerLoss transaction counter reset
              2026-10-22T16:18:48Z INFO ingest stored session=ses_54f2492d charger=CP-1359 message=96a411f14b9b ack_ms=297
              2026-10-22T17:19:57Z INFO ingest stored session=ses_74a5585e charger=CP-1359 message=a8de2b08cdfd ack_ms=294
              2026-10-25T17:34:41Z INFO ingest stored session=ses_9c4509e0 charger=CP-1359 message=45c87d3b4a9b ack_ms=294
      - say: That charger resets its counter when it loses power, so those sessions are real. The key has to be charger, transaction number and start time together.
        calls:
          - name: run_sql
            args:
              query: SELECT substr(started_at, 1, 7) AS month, firmware, count(*) AS duplicates, sum(energy_wh) / 1000 AS kwh FROM (SELECT * FROM sessions GROUP BY charger_id, transaction_no, started_at HAVING count(*) > 1) s JOIN chargers c ON c.id = s.charger_id GROUP BY 1, 2
            result: |-
              month | firmware | duplicates | kwh
              2026-10 | 4.2.0 | 22 | 817
              (1 rows)
      - say: 22 duplicates, all in October and all on 4.2.0. Tests first.
        calls:
          - name: read_file
            args:
              path: tests/test_ingest.py
            result: |-
              1: import pytest
              2:
              3: from chargebill.ingest import REQUIRED_FIELDS, InvalidReport, record_session
              4:
              5:
              6: def test_a_report_is_stored(db, make_report):
              7:     assert record_session(db, make_report()).startswith("ses_")
              8:
              9:
              10: def test_a_resent_report_is_ignored(db, make_report):
              11:     record_session(db, make_report())
              12:     assert record_session(db, make_report()) is None
              13:
              14:
              15: @pytest.mark.parametrize("field", REQUIRED_FIELDS)
              16: def test_a_missing_field_is_refused(db, make_report, field):
              17:     report = make_report()
              18:     del report[field]
              19:     with pytest.raises(InvalidReport):
              20:         record_session(db, report)
              21:
              22:
              23: @pytest.mark.parametrize("meter_stop", [999, 251_001])
              24: def test_implausible_energy_is_refused(db, make_report, meter_stop):
              25:     with pytest.raises(InvalidReport):
              26:         record_session(db, make_report(meter_stop=meter_stop))
      - calls:
          - name: bash
            args:
              command: cat tests/conftest.py tests/test_invoicing.py
            result: |-
              import pytest

              from chargebill.store import apply_migrations, connect


              @pytest.fixture
              def db():
                  db = connect(":memory:")
                  apply_migrations(db)
                  db.execute("INSERT INTO accounts VALUES ('acct_test', 'Test Fleet', 'fleet_standard')")
                  return db


              @pytest.fixture
              def make_report():
                  def make(**changes):
                      report = {"message_id": "m1", "charger_id": "CP-1", "transaction_no": 1, "account_id": "acct_test"}
                      return report | {"started_at": "2026-07-06T09:00:00Z", "meter_start": 1000, "meter_stop": 21000} | changes

                  return make
              from chargebill.ingest import record_session
              from chargebill.invoicing import gross_total, invoice_lines, issue_invoices


              def test_two_sessions_are_added_up_with_vat(db, make_report):
                  record_session(db, make_report())
                  record_session(db, make_report(message_id="m2"))
                  assert gross_total(invoice_lines(db, "acct_test", "2026-07")) == 1488


              def test_an_account_without_sessions_gets_no_invoice(db):
                  assert issue_invoices(db, "2026-07") == []
      - calls:
          - name: edit_file
            args:
              path: tests/test_ingest.py
              old: '@pytest.mark.parametrize("field"'
              new: |-
                def test_a_report_resent_under_a_new_message_id_is_ignored(db, make_report):
                    record_session(db, make_report())
                    assert record_session(db, make_report(message_id="m2")) is None


                def test_a_transaction_number_may_be_reused_after_a_reset(db, make_report):
                    record_session(db, make_report())
                    assert record_session(db, make_report(message_id="m2", started_at="2026-07-09T10:00:00Z"))


                @pytest.mark.parametrize("field"
            result: Edited tests/test_ingest.py.
      - calls:
          - name: read_file
            args:
              path: tests/test_rating.py
            result: |-
              1: import pytest
              2:
              3: from chargebill.rating import idle_fee, price_band, to_site_time
              4: from chargebill.settings import load_tariff
              5:
              6: STANDARD = load_tariff("fleet_standard")
              7:
              8:
              9: @pytest.mark.parametrize(
              10:     ("started_at", "band"),
              11:     [
              12:         ("2026-07-06T14:59:00Z", "off_peak"),
              13:         ("2026-07-06T15:00:00Z", "peak"),
              14:         ("2026-07-06T18:59:00Z", "peak"),
              15:         ("2026-07-06T19:00:00Z", "off_peak"),
              16:         ("2026-07-04T16:00:00Z", "off_peak"),
              17:     ],
              18: )
              19: def test_price_band(started_at, band):
              20:     assert price_band(to_site_time(started_at), STANDARD) == band
              21:
              22:
              23: @pytest.mark.parametrize(("minutes", "pence"), [(0, 0), (15, 0), (16, 10), (135, 1200), (600, 1200)])
              24: def test_idle_fee(minutes, pence):
              25:     assert idle_fee(minutes, STANDARD) == pence
      - say: Every case is in July. The clocks went back on 25 October, so I'll add cases on both sides of that.
        calls:
          - name: edit_file
            args:
              path: tests/test_rating.py
              old: |2
                        ("2026-07-04T16:00:00Z", "off_peak"),
              new: |2
                        ("2026-07-04T16:00:00Z", "off_peak"),
                        ("2026-10-23T15:30:00Z", "peak"),
                        ("2026-10-26T15:30:00Z", "off_peak"),
                        ("2026-10-26T19:30:00Z", "peak"),
            result: Edited tests/test_rating.py.
      - calls:
          - name: bash
            args:
              command: python -m pytest
            result: |-
              ============================================ test session starts =============================================
              platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
              rootdir: /srv/chargebill
              collected 28 items

              tests/test_ingest.py ..F..........                                                                     [ 46%]
              tests/test_invoicing.py ..                                                                             [ 53%]
              tests/test_rating.py ......FF.....                                                                     [100%]

              ================================================== FAILURES ==================================================
              ___________________________ test_a_report_resent_under_a_new_message_id_is_ignored ___________________________

              db = <sqlite3.Connection object at 0x7f7b9c3cc8b0>
              make_report = <function make_report.<locals>.make at 0x7f7b9c3d3f60>

                  def test_a_report_resent_under_a_new_message_id_is_ignored(db, make_report):
                      record_session(db, make_report())
              >       assert record_session(db, make_report(message_id="m2")) is None
              E       AssertionError: assert 'ses_32d332da' is None
              E        +  where 'ses_32d332da' = record_session(<sqlite3.Connection object at 0x7f7b9c3cc8b0>, {'message_id': 'm2', 'charger_id': 'CP-1', 'transaction_no': 1, 'account_id': 'acct_test', ...})
              E        +    where {'message_id': 'm2', 'charger_id': 'CP-1', 'transaction_no': 1, 'account_id': 'acct_test', ...} = <function make_report.<locals>.make at 0x7f7b9c3d3f60>(message_id='m2')

              tests/test_ingest.py:17: AssertionError
              _______________________________ test_price_band[2026-10-26T15:30:00Z-off_peak] _______________________________

              started_at = '2026-10-26T15:30:00Z', band = 'off_peak'

                  @pytest.mark.parametrize(
                      ("started_at", "band"),
                      [
                          ("2026-07-06T14:59:00Z", "off_peak"),
                          ("2026-07-06T15:00:00Z", "peak"),
                          ("2026-07-06T18:59:00Z", "peak"),
                          ("2026-07-06T19:00:00Z", "off_peak"),
                          ("2026-07-04T16:00:00Z", "off_peak"),
                          ("2026-10-23T15:30:00Z", "peak"),
                          ("2026-10-26T15:30:00Z", "off_peak"),
                          ("2026-10-26T19:30:00Z", "peak"),
                      ],
                  )
                  def test_price_band(started_at, band):
              >       assert price_band(to_site_time(started_at), STANDARD) == band
              E       AssertionError: assert 'peak' == 'off_peak'
              E
              E         - off_peak
              E         + peak

              tests/test_rating.py:23: AssertionError
              _________________________________ test_price_band[2026-10-26T19:30:00Z-peak] _________________________________

              started_at = '2026-10-26T19:30:00Z', band = 'peak'

                  @pytest.mark.parametrize(
                      ("started_at", "band"),
                      [
                          ("2026-07-06T14:59:00Z", "off_peak"),
                          ("2026-07-06T15:00:00Z", "peak"),
                          ("2026-07-06T18:59:00Z", "peak"),
                          ("2026-07-06T19:00:00Z", "off_peak"),
                          ("2026-07-04T16:00:00Z", "off_peak"),
                          ("2026-10-23T15:30:00Z", "peak"),
                          ("2026-10-26T15:30:00Z", "off_peak"),
                          ("2026-10-26T19:30:00Z", "peak"),
                      ],
                  )
                  def test_price_band(started_at, band):
              >       assert price_band(to_site_time(started_at), STANDARD) == band
              E       AssertionError: assert 'off_peak' == 'peak'
              E
              E         - peak
              E         + off_peak

              tests/test_rating.py:23: AssertionError
              ========================================== short test summary info ===========================================
              FAILED tests/test_ingest.py::test_a_report_resent_under_a_new_message_id_is_ignored - AssertionError: asser...
              FAILED tests/test_rating.py::test_price_band[2026-10-26T15:30:00Z-off_peak] - AssertionError: assert 'peak'...
              FAILED tests/test_rating.py::test_price_band[2026-10-26T19:30:00Z-peak] - AssertionError: assert 'off_peak'...
              ======================================== 3 failed, 25 passed in 0.49s ========================================
              [exit code 1]
      - say: Three failures, as expected. Now the fixes.
        calls:
          - name: edit_file
            args:
              path: chargebill/ingest.py
              old: |2-
                    # Chargers resend a report until it is acknowledged.
                    query = "SELECT 1 FROM sessions WHERE message_id = ?"
                    return db.execute(query, (report["message_id"],)).fetchone() is not None
              new: |2-
                    # Voltaro firmware 4.2.0 resends under a new message id, and transaction numbers restart after a power loss.
                    query = "SELECT 1 FROM sessions WHERE message_id = ? OR (charger_id = ? AND transaction_no = ? AND started_at = ?)"
                    key = [report[field] for field in ("message_id", "charger_id", "transaction_no", "started_at")]
                    return db.execute(query, key).fetchone() is not None
            result: Edited chargebill/ingest.py.
      - calls:
          - name: bash
            args:
              command: grep -rn 'site_utc_offset_hours\|timedelta\|to_site_time' --include='*.py' --include='*.toml' .
            result: |-
              ./config/billing.toml:2:site_utc_offset_hours = 1
              ./chargebill/rating.py:4:from datetime import datetime, timedelta
              ./chargebill/rating.py:28:def to_site_time(started_at: str) -> datetime:
              ./chargebill/rating.py:29:    return datetime.fromisoformat(started_at) + timedelta(hours=CONFIG["site_utc_offset_hours"])
              ./chargebill/rating.py:43:    local_start = to_site_time(session["started_at"])
              ./tests/test_rating.py:3:from chargebill.rating import idle_fee, price_band, to_site_time
              ./tests/test_rating.py:23:    assert price_band(to_site_time(started_at), STANDARD) == band
      - calls:
          - name: edit_file
            args:
              path: chargebill/rating.py
              old: datetime.fromisoformat(started_at) + timedelta(hours=CONFIG["site_utc_offset_hours"])
              new: datetime.fromisoformat(started_at).astimezone(ZoneInfo(CONFIG["site_timezone"]))
            result: Edited chargebill/rating.py.
      - calls:
          - name: edit_file
            args:
              path: config/billing.toml
              old: site_utc_offset_hours = 1
              new: site_timezone = "Europe/London"
            result: Edited config/billing.toml.
      - calls:
          - name: bash
            args:
              command: python -m pytest --tb=short
            result: |-
              ============================================ test session starts =============================================
              platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
              rootdir: /srv/chargebill
              collected 28 items

              tests/test_ingest.py .............                                                                     [ 46%]
              tests/test_invoicing.py F.                                                                             [ 53%]
              tests/test_rating.py FFFFFFFF.....                                                                     [100%]

              ================================================== FAILURES ==================================================
              __________________________________ test_two_sessions_are_added_up_with_vat ___________________________________
              tests/test_invoicing.py:8: in test_two_sessions_are_added_up_with_vat
                  assert gross_total(invoice_lines(db, "acct_test", "2026-07")) == 1488
                                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
              chargebill/invoicing.py:11: in invoice_lines
                  return [rate_session(session, tariff) for session in sessions_for_month(db, account_id, month)]
                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
              chargebill/invoicing.py:11: in <listcomp>
                  return [rate_session(session, tariff) for session in sessions_for_month(db, account_id, month)]
                          ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
              chargebill/rating.py:43: in rate_session
                  local_start = to_site_time(session["started_at"])
                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
              chargebill/rating.py:29: in to_site_time
                  return datetime.fromisoformat(started_at).astimezone(ZoneInfo(CONFIG["site_timezone"]))
                                                                       ^^^^^^^^
              E   NameError: name 'ZoneInfo' is not defined
              _______________________________ test_price_band[2026-07-06T14:59:00Z-off_peak] _______________________________
              tests/test_rating.py:23: in test_price_band
                  assert price_band(to_site_time(started_at), STANDARD) == band
                                    ^^^^^^^^^^^^^^^^^^^^^^^^
              chargebill/rating.py:29: in to_site_time
                  return datetime.fromisoformat(started_at).astimezone(ZoneInfo(CONFIG["site_timezone"]))
                                                                       ^^^^^^^^
              E   NameError: name 'ZoneInfo' is not defined
              _________________________________ test_price_band[2026-07-06T15:00:00Z-peak] _________________________________
              tests/test_rating.py:23: in test_price_band
                  assert price_band(to_site_time(started_at), STANDARD) == band
                                    ^^^^^^^^^^^^^^^^^^^^^^^^
              chargebill/rating.py:29: in to_site_time
                  return datetime.fromisoformat(started_at).astimezone(ZoneInfo(CONFIG["site_timezone"]))
                                                                       ^^^^^^^^
              E   NameError: name 'ZoneInfo' is not defined
              _________________________________ test_price_band[2026-07-06T18:59:00Z-peak] _________________________________
              tests/test_rating.py:23: in test_price_band
                  assert price_band(to_site_time(started_at), STANDARD) == band
                                    ^^^^^^^^^^^^^^^^^^^^^^^^
              chargebill/rating.py:29: in to_site_time
                  return datetime.fromisoformat(started_at).astimezone(ZoneInfo(CONFIG["site_timezone"]))
                                                                       ^^^^^^^^
              E   NameError: name 'ZoneInfo' is not defined
              _______________________________ test_price_band[2026-07-06T19:00:00Z-off_peak] _______________________________
              tests/test_rating.py:23: in test_price_band
                  assert price_band(to_site_time(started_at), STANDARD) == band
                                    ^^^^^^^^^^^^^^^^^^^^^^^^
              chargebill/rating.py:29: in to_site_time
                  return datetime.fromisoformat(started_at).astimezone(ZoneInfo(CONFIG["site_timezone"]))
                                                                       ^^^^^^^^
              E   NameError: name 'ZoneInfo' is not defined
              _______________________________ test_price_band[2026-07-04T16:00:00Z-off_peak] _______________________________
              tests/test_rating.py:23: in test_price_band
                  assert price_band(to_site_time(started_at), STANDARD) == band
                                    ^^^^^^^^^^^^^^^^^^^^^^^^
              chargebill/rating.py:29: in to_site_time
                  return datetime.fromisoformat(started_at).astimezone(ZoneInfo(CONFIG["site_timezone"]))
                                                                       ^^^^^^^^
              E   NameError: name 'ZoneInfo' is not defined
              _________________________________ test_price_band[2026-10-23T15:30:00Z-peak] _________________________________
              tests/test_rating.py:23: in test_price_band
                  assert price_band(to_site_time(started_at), STANDARD) == band
                                    ^^^^^^^^^^^^^^^^^^^^^^^^
              chargebill/rating.py:29: in to_site_time
                  return datetime.fromisoformat(started_at).astimezone(ZoneInfo(CONFIG["site_timezone"]))
                                                                       ^^^^^^^^
              E   NameError: name 'ZoneInfo' is not defined
              _______________________________ test_price_band[2026-10-26T15:30:00Z-off_peak] _______________________________
              tests/test_rating.py:23: in test_price_band
                  assert price_band(to_site_time(started_at), STANDARD) == band
                                    ^^^^^^^^^^^^^^^^^^^^^^^^
              chargebill/rating.py:29: in to_site_time
                  return datetime.fromisoformat(started_at).astimezone(ZoneInfo(CONFIG["site_timezone"]))
                                                                       ^^^^^^^^
              E   NameError: name 'ZoneInfo' is not defined
              _________________________________ test_price_band[2026-10-26T19:30:00Z-peak] _________________________________
              tests/test_rating.py:23: in test_price_band
                  assert price_band(to_site_time(started_at), STANDARD) == band
                                    ^^^^^^^^^^^^^^^^^^^^^^^^
              chargebill/rating.py:29: in to_site_time
                  return datetime.fromisoformat(started_at).astimezone(ZoneInfo(CONFIG["site_timezone"]))
                                                                       ^^^^^^^^
              E   NameError: name 'ZoneInfo' is not defined
              ========================================== short test summary info ===========================================
              FAILED tests/test_invoicing.py::test_two_sessions_are_added_up_with_vat - NameError: name 'ZoneInfo' is not...
              FAILED tests/test_rating.py::test_price_band[2026-07-06T14:59:00Z-off_peak] - NameError: name 'ZoneInfo' is...
              FAILED tests/test_rating.py::test_price_band[2026-07-06T15:00:00Z-peak] - NameError: name 'ZoneInfo' is not...
              FAILED tests/test_rating.py::test_price_band[2026-07-06T18:59:00Z-peak] - NameError: name 'ZoneInfo' is not...
              FAILED tests/test_rating.py::test_price_band[2026-07-06T19:00:00Z-off_peak] - NameError: name 'ZoneInfo' is...
              FAILED tests/test_rating.py::test_price_band[2026-07-04T16:00:00Z-off_peak] - NameError: name 'ZoneInfo' is...
              FAILED tests/test_rating.py::test_price_band[2026-10-23T15:30:00Z-peak] - NameError: name 'ZoneInfo' is not...
              FAILED tests/test_rating.py::test_price_band[2026-10-26T15:30:00Z-off_peak] - NameError: name 'ZoneInfo' is...
              FAILED tests/test_rating.py::test_price_band[2026-10-26T19:30:00Z-peak] - NameError: name 'ZoneInfo' is not...
              ======================================== 9 failed, 19 passed in 0.62s ========================================
              [exit code 1]
      - say: I left out the import.
        calls:
          - name: edit_file
            args:
              path: chargebill/rating.py
              old: |
                from datetime import datetime, timedelta
                from decimal import ROUND_HALF_UP, Decimal
              new: |
                from datetime import datetime
                from decimal import ROUND_HALF_UP, Decimal
                from zoneinfo import ZoneInfo
            result: Edited chargebill/rating.py.
      - calls:
          - name: bash
            args:
              command: python -m pytest
            result: |-
              ============================================ test session starts =============================================
              platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0
              rootdir: /srv/chargebill
              collected 28 items

              tests/test_ingest.py .............                                                                     [ 46%]
              tests/test_invoicing.py F.                                                                             [ 53%]
              tests/test_rating.py .............                                                                     [100%]

              ================================================== FAILURES ==================================================
              __________________________________ test_two_sessions_are_added_up_with_vat ___________________________________

              db = <sqlite3.Connection object at 0x7f566e5da890>
              make_report = <function make_report.<locals>.make at 0x7f566e1ae980>

                  def test_two_sessions_are_added_up_with_vat(db, make_report):
                      record_session(db, make_report())
                      record_session(db, make_report(message_id="m2"))
              >       assert gross_total(invoice_lines(db, "acct_test", "2026-07")) == 1488
              E       AssertionError: assert 744 == 1488
              E        +  where 744 = gross_total([RatedLine(session_id='ses_ae23b94c', local_start=datetime.datetime(2026, 7, 6, 10, 0, tzinfo=zoneinfo.ZoneInfo(key='Europe/London')), band='off_peak', energy_wh=20000, energy_pence=620, idle_pence=0)])
              E        +    where [RatedLine(session_id='ses_ae23b94c', local_start=datetime.datetime(2026, 7, 6, 10, 0, tzinfo=zoneinfo.ZoneInfo(key='Europe/London')), band='off_peak', energy_wh=20000, energy_pence=620, idle_pence=0)] = invoice_lines(<sqlite3.Connection object at 0x7f566e5da890>, 'acct_test', '2026-07')

              tests/test_invoicing.py:8: AssertionError
              ========================================== short test summary info ===========================================
              FAILED tests/test_invoicing.py::test_two_sessions_are_added_up_with_vat - AssertionError: assert 744 == 1488
              ======================================== 1 failed, 27 passed in 0.54s ========================================
              [exit code 1]
      - say: '`test_two_sessions_are_added_up_with_vat` made its second session by changing only the message id, which is now rightly a duplicate. It needs its own transaction number.'
        calls:
          - name: edit_file
            args:
              path: tests/test_invoicing.py
              old: make_report(message_id="m2")
              new: make_report(message_id="m2", transaction_no=2)
            result: Edited tests/test_invoicing.py.
      - say: The stored duplicates have to stay for audit, so a migration will mark them.
        calls:
          - name: write_file
            args:
              path: migrations/0003_mark_duplicates.sql
              content: |
                ALTER TABLE sessions ADD COLUMN duplicate_of TEXT REFERENCES sessions;

                UPDATE sessions SET duplicate_of = (
                    SELECT first.id FROM sessions AS first
                    WHERE first.charger_id = sessions.charger_id
                      AND first.transaction_no = sessions.transaction_no
                      AND first.started_at = sessions.started_at
                      AND first.rowid < sessions.rowid
                    ORDER BY first.rowid LIMIT 1
                );

                CREATE UNIQUE INDEX sessions_once ON sessions (charger_id, transaction_no, started_at) WHERE duplicate_of IS NULL;
            result: Wrote 12 lines to migrations/0003_mark_duplicates.sql.
      - calls:
          - name: edit_file
            args:
              path: chargebill/store.py
              old: AND started_at LIKE ? ORDER
              new: AND started_at LIKE ? AND duplicate_of IS NULL ORDER
            result: Edited chargebill/store.py.
      - calls:
          - name: bash
            args:
              command: python -m pytest -v && python -m chargebill.cli migrate
            result: |-
              ============================================ test session starts =============================================
              platform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0 -- /usr/bin/python
              cachedir: .pytest_cache
              rootdir: /srv/chargebill
              collecting ... collected 28 items

              tests/test_ingest.py::test_a_report_is_stored PASSED                                                   [  3%]
              tests/test_ingest.py::test_a_resent_report_is_ignored PASSED                                           [  7%]
              tests/test_ingest.py::test_a_report_resent_under_a_new_message_id_is_ignored PASSED                    [ 10%]
              tests/test_ingest.py::test_a_transaction_number_may_be_reused_after_a_reset PASSED                     [ 14%]
              tests/test_ingest.py::test_a_missing_field_is_refused[message_id] PASSED                               [ 17%]
              tests/test_ingest.py::test_a_missing_field_is_refused[charger_id] PASSED                               [ 21%]
              tests/test_ingest.py::test_a_missing_field_is_refused[transaction_no] PASSED                           [ 25%]
              tests/test_ingest.py::test_a_missing_field_is_refused[account_id] PASSED                               [ 28%]
              tests/test_ingest.py::test_a_missing_field_is_refused[started_at] PASSED                               [ 32%]
              tests/test_ingest.py::test_a_missing_field_is_refused[meter_start] PASSED                              [ 35%]
              tests/test_ingest.py::test_a_missing_field_is_refused[meter_stop] PASSED                               [ 39%]
              tests/test_ingest.py::test_implausible_energy_is_refused[999] PASSED                                   [ 42%]
              tests/test_ingest.py::test_implausible_energy_is_refused[251001] PASSED                                [ 46%]
              tests/test_invoicing.py::test_two_sessions_are_added_up_with_vat PASSED                                [ 50%]
              tests/test_invoicing.py::test_an_account_without_sessions_gets_no_invoice PASSED                       [ 53%]
              tests/test_rating.py::test_price_band[2026-07-06T14:59:00Z-off_peak] PASSED                            [ 57%]
              tests/test_rating.py::test_price_band[2026-07-06T15:00:00Z-peak] PASSED                                [ 60%]
              tests/test_rating.py::test_price_band[2026-07-06T18:59:00Z-peak] PASSED                                [ 64%]
              tests/test_rating.py::test_price_band[2026-07-06T19:00:00Z-off_peak] PASSED                            [ 67%]
              tests/test_rating.py::test_price_band[2026-07-04T16:00:00Z-off_peak] PASSED                            [ 71%]
              tests/test_rating.py::test_price_band[2026-10-23T15:30:00Z-peak] PASSED                                [ 75%]
              tests/test_rating.py::test_price_band[2026-10-26T15:30:00Z-off_peak] PASSED                            [ 78%]
              tests/test_rating.py::test_price_band[2026-10-26T19:30:00Z-peak] PASSED                                [ 82%]
              tests/test_rating.py::test_idle_fee[0-0] PASSED                                                        [ 85%]
              tests/test_rating.py::test_idle_fee[15-0] PASSED                                                       [ 89%]
              tests/test_rating.py::test_idle_fee[16-10] PASSED                                                      [ 92%]
              tests/test_rating.py::test_idle_fee[135-1200] PASSED                                                   [ 96%]
              tests/test_rating.py::test_idle_fee[600-1200] PASSED                                                   [100%]

              ============================================= 28 passed in 0.45s =============================================
              applied: 0003_mark_duplicates.sql
      - say: All pass, and staging is migrated. Checking what it marked.
        calls:
          - name: run_sql
            args:
              query: SELECT id, duplicate_of, account_id, charger_id, energy_wh FROM sessions WHERE duplicate_of IS NOT NULL ORDER BY started_at
            result: |-
              id | duplicate_of | account_id | charger_id | energy_wh
              ses_05d5cbea | ses_10a92f28 | acct_729fae | CP-1211 | 34952
              ses_1769814a | ses_c03ab64b | acct_d272d1 | CP-1433 | 51918
              ses_0506e4e4 | ses_3c9dbf98 | acct_53f169 | CP-1433 | 41887
              ses_20ee11fd | ses_0230f4de | acct_729fae | CP-1655 | 49978
              ses_752062a6 | ses_73c24000 | acct_729fae | CP-1655 | 40032
              ses_8fdefe97 | ses_7fa219f7 | acct_4fd12a | CP-1655 | 47200
              ses_0cbac9a2 | ses_28028c5b | acct_4fd12a | CP-1211 | 16751
              ses_e7d42d50 | ses_7d32e386 | acct_a4c123 | CP-1877 | 59417
              ses_7594c45b | ses_78b95ef3 | acct_923d5a | CP-1211 | 36004
              ses_2467de15 | ses_58e598ef | acct_729fae | CP-1655 | 11972
              ses_2a1f3d02 | ses_b7445a72 | acct_8f219e | CP-1655 | 29101
              ses_17e541b3 | ses_cef4ffa1 | acct_4fd12a | CP-1211 | 36055
              ses_b1aaff22 | ses_50130c1b | acct_53f169 | CP-1877 | 40149
              ses_fea9b7ea | ses_b5704e67 | acct_216fda | CP-1877 | 20049
              ses_9032e356 | ses_b74f86ff | acct_b1612d | CP-1877 | 58555
              ses_7b1caedb | ses_54fa0a15 | acct_eeb975 | CP-1655 | 61163
              ses_fe21f030 | ses_de95ab5c | acct_729fae | CP-1655 | 29868
              ses_e56177b0 | ses_b8a09256 | acct_d272d1 | CP-1433 | 25230
              ses_defe86c0 | ses_8d9047d6 | acct_d272d1 | CP-1433 | 14435
              ses_191e137c | ses_d8f41f5e | acct_4fd12a | CP-1655 | 30221
              ses_fe3702f0 | ses_4d0a6d61 | acct_9cb0eb | CP-1211 | 38260
              ses_c41dbd04 | ses_2dc623cb | acct_729fae | CP-1655 | 43826
              (22 rows)
      - calls:
          - name: bash
            args:
              command: python -m chargebill.cli rate acct_729fae 2026-10
            result: |-
              ses_cd6ec716 Thu 01 08:08 off_peak  43.6 kWh  16.12
              ses_467a7343 Thu 01 17:53 peak      58.0 kWh  30.16
              ses_d8e260f1 Fri 02 13:31 off_peak  43.7 kWh  16.14
              ses_190af285 Fri 02 18:50 peak      46.6 kWh  24.25
              ses_073bb6b2 Sat 03 17:13 off_peak  57.7 kWh  17.90
              ses_49299998 Sun 04 08:22 off_peak  36.5 kWh  13.92
              ses_46afb5c7 Tue 06 22:12 off_peak  23.3 kWh   7.22
              ses_10a92f28 Thu 08 08:16 off_peak  35.0 kWh  10.84
              ses_bc3d095a Thu 08 08:36 off_peak  34.3 kWh  10.62
              ses_8c5cd055 Thu 08 16:37 peak      37.9 kWh  20.41
              ses_b278e43d Fri 09 18:46 peak      13.4 kWh   6.97
              ses_cfc7c469 Fri 09 22:37 off_peak  15.0 kWh   4.64
              ses_0230f4de Sun 11 16:22 off_peak  50.0 kWh  16.19
              ses_6a77a89e Sun 11 16:26 off_peak  15.2 kWh   4.72
              ses_73c24000 Sun 11 16:47 off_peak  40.0 kWh  12.41
              ses_08a1f50b Mon 12 14:05 off_peak  56.1 kWh  18.09
              ses_36e1d8aa Mon 12 18:41 peak      35.7 kWh  18.56
              ses_2443327c Mon 12 18:57 peak      18.9 kWh   9.85
              ses_9a8b9f4d Tue 13 07:02 off_peak   9.9 kWh   5.68
              ses_3dc57b8f Wed 14 16:57 peak      28.6 kWh  14.86
              ses_be1bd6ad Wed 14 18:16 peak      27.3 kWh  14.20
              ses_19555b3c Thu 15 07:54 off_peak  58.2 kWh  18.03
              ses_58e598ef Thu 15 08:47 off_peak  12.0 kWh   3.71
              ses_992c4e22 Fri 16 07:34 off_peak  18.9 kWh   5.87
              ses_071ac821 Fri 16 13:28 off_peak  49.6 kWh  17.98
              ses_ff05417b Sat 17 07:47 off_peak  20.3 kWh   6.30
              ses_586e1f5c Sun 18 07:18 off_peak  29.5 kWh   9.14
              ses_43f50a5a Sun 18 17:05 off_peak  28.1 kWh   9.42
              ses_e2868827 Tue 20 19:32 peak      47.9 kWh  25.63
              ses_ccd4623d Wed 21 14:25 off_peak  59.9 kWh  18.56
              ses_79940d81 Wed 21 16:01 peak      60.9 kWh  32.35
              ses_5f7c32e2 Wed 21 22:13 off_peak  27.5 kWh   8.53
              ses_6ad76792 Thu 22 17:32 peak      36.6 kWh  19.05
              ses_efcd7809 Fri 23 19:11 peak      54.2 kWh  28.20
              ses_de95ab5c Sat 24 14:10 off_peak  29.9 kWh   9.26
              ses_4a9db284 Sun 25 15:39 off_peak  39.1 kWh  14.72
              ses_278b91dd Mon 26 16:35 peak      46.6 kWh  24.24
              ses_e9ae97b1 Tue 27 15:06 off_peak  50.5 kWh  15.65
              ses_0b370cc9 Tue 27 16:45 peak      27.0 kWh  14.06
              ses_483088ae Wed 28 15:41 off_peak  53.9 kWh  16.70
              ses_2dc623cb Fri 30 21:57 off_peak  43.8 kWh  13.59
              ses_ac8a44cf Sat 31 12:18 off_peak  30.5 kWh   9.46
              ses_94a8c4e5 Sat 31 13:31 off_peak  39.1 kWh  12.83
              43 sessions, gross 752.44
      - say: Harrowby should have paid £752.44. Now every account, in the layout that finance asked for in the ticket.
        calls:
          - name: write_file
            args:
              path: scripts/credits.py
              content: |
                """Prints the credits due on a month's invoices, as CSV. Changes nothing."""

                import csv
                import sys

                from chargebill.invoicing import gross_total, invoice_lines
                from chargebill.store import connect

                SMALLEST_CREDIT_PENCE = 2000

                db, out = connect(), csv.writer(sys.stdout, lineterminator="\n")
                out.writerow(["invoice", "account", "billed", "correct", "credit", "reason"])
                for invoice in db.execute("SELECT * FROM invoices WHERE month = ? ORDER BY number", sys.argv[1:2]).fetchall():
                    billed = invoice["gross_pence"]
                    correct = gross_total(invoice_lines(db, invoice["account_id"], invoice["month"]))
                    amounts = [f"{pence / 100:.2f}" for pence in (billed, correct, billed - correct)]
                    if billed - correct >= SMALLEST_CREDIT_PENCE:
                        out.writerow([invoice["number"], invoice["account_id"], *amounts, "RC-METER-07"])
                    elif billed != correct:
                        print("skipped", invoice["number"], amounts[2], file=sys.stderr)
            result: Wrote 20 lines to scripts/credits.py.
      - say: September should need no credits, which makes it a good check.
        calls:
          - name: bash
            args:
              command: python -m scripts.credits 2026-09
            result: invoice,account,billed,correct,credit,reason
      - calls:
          - name: bash
            args:
              command: python -m scripts.credits 2026-10 > var/credits-2026-10.csv; cat var/credits-2026-10.csv
            result: |-
              skipped INV-202610-0005 9.79
              skipped INV-202610-0007 17.72
              skipped INV-202610-0010 19.10
              skipped INV-202610-0013 10.82
              skipped INV-202610-0017 19.67
              skipped INV-202610-0018 6.88
              invoice,account,billed,correct,credit,reason
              INV-202610-0001,acct_a4c123,536.58,514.48,22.10,RC-METER-07
              INV-202610-0002,acct_b1612d,450.90,408.04,42.86,RC-METER-07
              INV-202610-0003,acct_d272d1,619.06,568.85,50.21,RC-METER-07
              INV-202610-0008,acct_eeb975,309.61,278.23,31.38,RC-METER-07
              INV-202610-0009,acct_729fae,857.95,752.44,105.51,RC-METER-07
              INV-202610-0011,acct_4fd12a,607.94,527.24,80.70,RC-METER-07
              INV-202610-0014,acct_9cb0eb,239.63,215.68,23.95,RC-METER-07
              INV-202610-0015,acct_53f169,370.55,328.63,41.92,RC-METER-07
      - calls:
          - name: bash
            args:
              command: git add -A && git diff --cached
            result: |-
              diff --git a/chargebill/ingest.py b/chargebill/ingest.py
              index c8b9044..c60d37a 100644
              --- a/chargebill/ingest.py
              +++ b/chargebill/ingest.py
              @@ -25,9 +25,10 @@ def validate_report(report: dict) -> int:


               def already_seen(db: sqlite3.Connection, report: dict) -> bool:
              -    # Chargers resend a report until it is acknowledged.
              -    query = "SELECT 1 FROM sessions WHERE message_id = ?"
              -    return db.execute(query, (report["message_id"],)).fetchone() is not None
              +    # Voltaro firmware 4.2.0 resends under a new message id, and transaction numbers restart after a power loss.
              +    query = "SELECT 1 FROM sessions WHERE message_id = ? OR (charger_id = ? AND transaction_no = ? AND started_at = ?)"
              +    key = [report[field] for field in ("message_id", "charger_id", "transaction_no", "started_at")]
              +    return db.execute(query, key).fetchone() is not None


               def record_session(db: sqlite3.Connection, report: dict) -> str | None:
              diff --git a/chargebill/rating.py b/chargebill/rating.py
              index 779ec9f..20d2fe9 100644
              --- a/chargebill/rating.py
              +++ b/chargebill/rating.py
              @@ -1,8 +1,9 @@
               """The price of one session."""

               from dataclasses import dataclass
              -from datetime import datetime, timedelta
              +from datetime import datetime
               from decimal import ROUND_HALF_UP, Decimal
              +from zoneinfo import ZoneInfo

               from chargebill.settings import CONFIG, Tariff

              @@ -26,7 +27,7 @@ def round_pence(amount: Decimal) -> int:


               def to_site_time(started_at: str) -> datetime:
              -    return datetime.fromisoformat(started_at) + timedelta(hours=CONFIG["site_utc_offset_hours"])
              +    return datetime.fromisoformat(started_at).astimezone(ZoneInfo(CONFIG["site_timezone"]))


               def price_band(local_start: datetime, tariff: Tariff) -> str:
              diff --git a/chargebill/store.py b/chargebill/store.py
              index 6ac89e8..7d27daa 100644
              --- a/chargebill/store.py
              +++ b/chargebill/store.py
              @@ -20,7 +20,7 @@ def apply_migrations(db: sqlite3.Connection) -> list[str]:

               def sessions_for_month(db: sqlite3.Connection, account_id: str, month: str) -> list[sqlite3.Row]:
                   return db.execute(
              -        "SELECT * FROM sessions WHERE account_id = ? AND started_at LIKE ? ORDER BY started_at",
              +        "SELECT * FROM sessions WHERE account_id = ? AND started_at LIKE ? AND duplicate_of IS NULL ORDER BY started_at",
                       (account_id, f"{month}%"),
                   ).fetchall()

              diff --git a/config/billing.toml b/config/billing.toml
              index 36405ae..843d615 100644
              --- a/config/billing.toml
              +++ b/config/billing.toml
              @@ -1,5 +1,5 @@
               vat_percent = 20
              -site_utc_offset_hours = 1
              +site_timezone = "Europe/London"
               idle_grace_minutes = 15
               idle_cap_pence = 1200

              diff --git a/migrations/0003_mark_duplicates.sql b/migrations/0003_mark_duplicates.sql
              new file mode 100644
              index 0000000..e3d2786
              --- /dev/null
              +++ b/migrations/0003_mark_duplicates.sql
              @@ -0,0 +1,12 @@
              +ALTER TABLE sessions ADD COLUMN duplicate_of TEXT REFERENCES sessions;
              +
              +UPDATE sessions SET duplicate_of = (
              +    SELECT first.id FROM sessions AS first
              +    WHERE first.charger_id = sessions.charger_id
              +      AND first.transaction_no = sessions.transaction_no
              +      AND first.started_at = sessions.started_at
              +      AND first.rowid < sessions.rowid
              +    ORDER BY first.rowid LIMIT 1
              +);
              +
              +CREATE UNIQUE INDEX sessions_once ON sessions (charger_id, transaction_no, started_at) WHERE duplicate_of IS NULL;
              diff --git a/scripts/credits.py b/scripts/credits.py
              new file mode 100644
              index 0000000..fceb243
              --- /dev/null
              +++ b/scripts/credits.py
              @@ -0,0 +1,20 @@
              +"""Prints the credits due on a month's invoices, as CSV. Changes nothing."""
              +
              +import csv
              +import sys
              +
              +from chargebill.invoicing import gross_total, invoice_lines
              +from chargebill.store import connect
              +
              +SMALLEST_CREDIT_PENCE = 2000
              +
              +db, out = connect(), csv.writer(sys.stdout, lineterminator="\n")
              +out.writerow(["invoice", "account", "billed", "correct", "credit", "reason"])
              +for invoice in db.execute("SELECT * FROM invoices WHERE month = ? ORDER BY number", sys.argv[1:2]).fetchall():
              +    billed = invoice["gross_pence"]
              +    correct = gross_total(invoice_lines(db, invoice["account_id"], invoice["month"]))
              +    amounts = [f"{pence / 100:.2f}" for pence in (billed, correct, billed - correct)]
              +    if billed - correct >= SMALLEST_CREDIT_PENCE:
              +        out.writerow([invoice["number"], invoice["account_id"], *amounts, "RC-METER-07"])
              +    elif billed != correct:
              +        print("skipped", invoice["number"], amounts[2], file=sys.stderr)
              diff --git a/tests/test_ingest.py b/tests/test_ingest.py
              index 3485148..1cee7e6 100644
              --- a/tests/test_ingest.py
              +++ b/tests/test_ingest.py
              @@ -12,6 +12,16 @@ def test_a_resent_report_is_ignored(db, make_report):
                   assert record_session(db, make_report()) is None


              +def test_a_report_resent_under_a_new_message_id_is_ignored(db, make_report):
              +    record_session(db, make_report())
              +    assert record_session(db, make_report(message_id="m2")) is None
              +
              +
              +def test_a_transaction_number_may_be_reused_after_a_reset(db, make_report):
              +    record_session(db, make_report())
              +    assert record_session(db, make_report(message_id="m2", started_at="2026-07-09T10:00:00Z"))
              +
              +
               @pytest.mark.parametrize("field", REQUIRED_FIELDS)
               def test_a_missing_field_is_refused(db, make_report, field):
                   report = make_report()
              diff --git a/tests/test_invoicing.py b/tests/test_invoicing.py
              index f6dbbf5..be37c62 100644
              --- a/tests/test_invoicing.py
              +++ b/tests/test_invoicing.py
              @@ -4,7 +4,7 @@ from chargebill.invoicing import gross_total, invoice_lines, issue_invoices

               def test_two_sessions_are_added_up_with_vat(db, make_report):
                   record_session(db, make_report())
              -    record_session(db, make_report(message_id="m2"))
              +    record_session(db, make_report(message_id="m2", transaction_no=2))
                   assert gross_total(invoice_lines(db, "acct_test", "2026-07")) == 1488


              diff --git a/tests/test_rating.py b/tests/test_rating.py
              index 68f5855..8dca34b 100644
              --- a/tests/test_rating.py
              +++ b/tests/test_rating.py
              @@ -14,6 +14,9 @@ STANDARD = load_tariff("fleet_standard")
                       ("2026-07-06T18:59:00Z", "peak"),
                       ("2026-07-06T19:00:00Z", "off_peak"),
                       ("2026-07-04T16:00:00Z", "off_peak"),
              +        ("2026-10-23T15:30:00Z", "peak"),
              +        ("2026-10-26T15:30:00Z", "off_peak"),
              +        ("2026-10-26T19:30:00Z", "peak"),
                   ],
               )
               def test_price_band(started_at, band):
    assistant: |-
      There were two faults, and both are fixed on `fix/october-overbilling`, with tests. Nothing is committed or issued yet.

      1. **Sessions stored twice.** Since 6 October, Voltaro chargers on firmware 4.2.0 resend a slow report under a new message id. That made 22 duplicates. Migration 0003 marks them, and deletes nothing.
      2. **The clock change.** We added a fixed hour to UTC, so from 25 October the peak band began and ended an hour early.

      Harrowby was billed £857.95 and should have been billed £752.44. In all, 8 accounts are owed £398.63: see `var/credits-2026-10.csv`. September is unaffected.

      Both faults are still live in production, so this should be deployed before November is invoiced.
  - pause: 14m
    user: good find. I had the threshold wrong though, finance says it's £5.00 now, not £20.00. redo the file. and which chargers and which rollout do I tell the hardware people about?
    steps:
      - calls:
          - name: edit_file
            args:
              path: scripts/credits.py
              old: SMALLEST_CREDIT_PENCE = 2000
              new: SMALLEST_CREDIT_PENCE = 500
            result: Edited scripts/credits.py.
      - calls:
          - name: bash
            args:
              command: python -m scripts.credits 2026-10 > var/credits-2026-10.csv; cat var/credits-2026-10.csv
            result: |-
              invoice,account,billed,correct,credit,reason
              INV-202610-0001,acct_a4c123,536.58,514.48,22.10,RC-METER-07
              INV-202610-0002,acct_b1612d,450.90,408.04,42.86,RC-METER-07
              INV-202610-0003,acct_d272d1,619.06,568.85,50.21,RC-METER-07
              INV-202610-0005,acct_149d43,354.11,344.32,9.79,RC-METER-07
              INV-202610-0007,acct_216fda,137.66,119.94,17.72,RC-METER-07
              INV-202610-0008,acct_eeb975,309.61,278.23,31.38,RC-METER-07
              INV-202610-0009,acct_729fae,857.95,752.44,105.51,RC-METER-07
              INV-202610-0010,acct_923d5a,311.18,292.08,19.10,RC-METER-07
              INV-202610-0011,acct_4fd12a,607.94,527.24,80.70,RC-METER-07
              INV-202610-0013,acct_8f219e,210.30,199.48,10.82,RC-METER-07
              INV-202610-0014,acct_9cb0eb,239.63,215.68,23.95,RC-METER-07
              INV-202610-0015,acct_53f169,370.55,328.63,41.92,RC-METER-07
              INV-202610-0017,acct_5ec84d,646.32,626.65,19.67,RC-METER-07
              INV-202610-0018,acct_8dbc74,254.87,247.99,6.88,RC-METER-07
      - calls:
          - name: bash
            args:
              command: grep -h 'FW-0931' var/log/*.log
            result: |-
              2026-10-06T02:03:00Z INFO gateway firmware installed charger=CP-1211 from=4.1.7 to=4.2.0 campaign=FW-0931
              2026-10-06T02:09:00Z INFO gateway firmware installed charger=CP-1433 from=4.1.7 to=4.2.0 campaign=FW-0931
              2026-10-06T02:15:00Z INFO gateway firmware installed charger=CP-1655 from=4.1.7 to=4.2.0 campaign=FW-0931
              2026-10-06T02:21:00Z INFO gateway firmware installed charger=CP-1877 from=4.1.7 to=4.2.0 campaign=FW-0931
      - calls:
          - name: run_sql
            args:
              query: SELECT s.charger_id, c.site, count(*) AS duplicates FROM sessions s JOIN chargers c ON c.id = s.charger_id WHERE s.duplicate_of IS NOT NULL GROUP BY 1
            result: |-
              charger_id | site | duplicates
              CP-1211 | Station car park | 5
              CP-1433 | Eastgate retail park | 4
              CP-1655 | Canal Street depot | 9
              CP-1877 | Ring Road services | 4
              (4 rows)
    assistant: |-
      With the £5.00 threshold, 14 accounts are owed £482.61. The file is rewritten.

      The rollout is FW-0931, which put 4.2.0 on CP-1211, CP-1433, CP-1655 and CP-1877. The other Voltaro chargers are still on 4.1.7, so ask them to hold it. Separately, CP-1359 lost power twice in October.
  - pause: 3m
    user: ok. changelog, commit, and put a note on the ticket that support can use with the customer
    steps:
      - calls:
          - name: edit_file
            args:
              path: CHANGELOG.md
              old: |
                ## 2.8.1
              new: |
                ## Unreleased
                - A session that is resent under a new message id is billed once.
                - Price bands follow clock changes. `site_timezone` replaces `site_utc_offset_hours`.

                ## 2.8.1
            result: Edited CHANGELOG.md.
      - calls:
          - name: bash
            args:
              command: python -m pytest -q && git add -A && git commit -m "Bill resent sessions once, and follow clock changes (BILL-2317)" && git show --stat --format=%h
            result: |-
              ............................                                                                           [100%]
              28 passed in 0.38s
              [fix/october-overbilling e84a7c4] Bill resent sessions once, and follow clock changes (BILL-2317)
               10 files changed, 59 insertions(+), 8 deletions(-)
               create mode 100644 migrations/0003_mark_duplicates.sql
               create mode 100644 scripts/credits.py
              e84a7c4

               CHANGELOG.md                        |  4 ++++
               chargebill/ingest.py                |  7 ++++---
               chargebill/rating.py                |  5 +++--
               chargebill/store.py                 |  2 +-
               config/billing.toml                 |  2 +-
               migrations/0003_mark_duplicates.sql | 12 ++++++++++++
               scripts/credits.py                  | 20 ++++++++++++++++++++
               tests/test_ingest.py                | 10 ++++++++++
               tests/test_invoicing.py             |  2 +-
               tests/test_rating.py                |  3 +++
               10 files changed, 59 insertions(+), 8 deletions(-)
      - calls:
          - name: comment_on_ticket
            args:
              id: BILL-2317
              text: Dispute HC-DSP-0418 is upheld. INV-202610-0009 counted 6 sessions twice, and after the clocks changed it priced some afternoon sessions as peak. The right total is £752.44, so £105.51 is to be credited under RC-METER-07. The fix is commit e84a7c4, not yet deployed.
            result: '{"comment_id":"c-90412","status":"posted"}'
    assistant: 'Committed as e84a7c4, and the note is on BILL-2317. Two things are left for you: deploy the branch, and send `var/credits-2026-10.csv` to finance before the ledger closes on 12 November.'
facts:
  - ask: Which branch is the work on?
    expect: fix/october-overbilling
    source: 1
  - ask: What is the smallest credit that we pay?
    expect:
      - £5.00
      - £5
    stale:
      - £20.00
      - £20
    source: 2
  - ask: What is the customer's own reference for the dispute?
    expect: HC-DSP-0418
    source: 1
  - ask: When does the ledger close?
    expect:
      - 12 November
      - November 12
    source: 1
  - ask: What is Harrowby's account id?
    expect: acct_729fae
    source: 1
  - ask: Which firmware rollout caused the duplicates?
    expect: FW-0931
    source: 1
  - ask: Which charger resets its transaction counter?
    expect: CP-1359
    source: 1
  - ask: Which commit brought in the fixed UTC offset?
    expect: 81c360d
    source: 1
