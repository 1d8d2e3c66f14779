# Model-written, each from the summariser's request alone. The first attempt was kept.
- request: d913263075d21256c8928da9027057d4d13a6b4922e906cfb4629078d97b0967
  summary: 'User: dana.whitlock, on call and incident commander. 2025-10-14, times UTC.


    Standing instruction: do NOT restart PgBouncer, even if a runbook says to (last time it dropped in-flight captures;
    2 days reconciling). Noted in the ticket.


    ALR-77412 (CheckoutHighErrorRate): checkout-api 5xx on POST /v2/payments, eu-west only; us-east flat. Crossed 5% at
    14:10, fired 14:15, 13.1% and rising at 14:18. CheckoutLatencyP99 pending.


    Suspect, unconfirmed: dep-90231, v5.18.0 (joel.abara; HTTP client upgrade, wallet locale field), finished in eu-west
    14:04, not in us-east. But errors were already 1.2% at 14:00, before it finished.


    Rollback dep-90240 completed 14:22:41: 12/12 pods on v5.17.3; pipeline locked until on-call releases it.


    INC-2964 open: SEV2, investigating, #inc-2964; platform and support-leads notified. Next update due 14:50.


    Next: recheck the error rate in a couple of minutes; recovery not yet verified.'
- request: d066edc66bee272db6d649afd6d0b682c8dfb945aa41a3370cc53dd1e70279ea
  summary: 'User: dana.whitlock, on call, incident commander. 2025-10-14, UTC.


    Standing instruction: do NOT restart PgBouncer, even if a runbook says to (last time it dropped in-flight captures;
    2 days reconciling).


    INC-2964: SEV2, investigating, #inc-2964; platform and support-leads notified. Next update due 14:50.


    ALR-77412 (CheckoutHighErrorRate, fired 14:15): checkout-api 5xx on POST /v2/payments, eu-west only; 16.8% and rising
    at 14:25. CheckoutLatencyP99 pending.


    Deploy dep-90231 (v5.18.0, joel.abara) ruled out: rollback dep-90240 to v5.17.3 (done 14:22:41) didn''t help. Pipeline
    locked until on-call releases it.


    Errors are nearly all 503 query_wait_timeout (5s wait; queries take ~10 ms). One capture 504 after the acquirer call
    at 14:25:11 (req=2c96ab).


    Postgres payments-eu is healthy (CPU 28%, no lag or deadlocks, max_connections 240). Its PgBouncer pool (transaction
    mode, size 200) is exhausted: 61 in use at 13:40, 173 at 13:50, 200 since 14:00; 289 clients waiting at 14:20. Shared
    by checkout-api, refunds-api, ledger-sync, webhook-relay.


    Unconfirmed: one is holding connections mostly idle. Next: find which.'
- request: 7facac4b5dd290678375c8f0ebc88f164c7dbd2788ed3f4e96d021ab0d90b1fb
  summary: 'dana.whitlock, incident commander. 2025-10-14, UTC.

    Standing instruction: do NOT restart PgBouncer, even if a runbook says to (drops in-flight captures).


    INC-2964: SEV2, investigating, #inc-2964. Next update due 14:50.

    ALR-77412: checkout-api 5xx on POST /v2/payments, eu-west only, 16.8% at 14:25. Rollback dep-90240 to v5.17.3 didn''t
    help; pipeline locked until on-call releases it.


    Likely cause: ledger-sync (finance-eng) held 175 of 200 payments-eu pool connections after tomas.reyes enabled recon_parallel_batches
    in eu-west at 13:47 (chg-55817). Flag off at 14:33:20 (chg-55831), 6/6 pods; drain expected in ~4 min, recovery unverified.
    Oskar Lindqvist paged (PG-18840), no ack yet, escalates after 5 min. Don''t stop ledger-sync: EU payout file due at
    bank by 17:30.


    Status page draft (Investigating), DON''T post yet: "Since about 14:10 UTC, some payments in our European region have
    been failing or taking longer than usual. We have identified a likely cause and are applying a fix. Other regions are
    not affected. We will post another update within 30 minutes."

    No retry advice: unchecked whether timed-out captures went through (504 after acquirer call, 14:25:11, req=2c96ab).'
- request: 3669dd436344c592a2c9a662aaac7f75e1e6b96a90f8ca30bf7801ac4c5436a6
  summary: 'dana.whitlock, incident commander. 2025-10-14, ~14:40 UTC.

    Standing: do NOT restart PgBouncer, even if a runbook says to (drops in-flight captures). Externally, always say "service
    disruption", never "outage". Don''t stop ledger-sync: EU payout file due at bank by 17:30.


    INC-2964 (SEV2, #inc-2964): marked mitigated. ALR-77412: eu-west checkout-api 5xx peaked at 18.6%, baseline since 14:38.
    ledger-sync down to 6 connections; watching webhook-relay (24, probably backlog).


    Cause: tomas.reyes enabled recon_parallel_batches at 13:47 (chg-55817); off 14:33:20 (chg-55831). ledger-sync v2.41.0
    (dep-90204, commit 8c1e7ab, PR 1382) runs 32 workers × 6 pods, up to 192 of 200 payments-eu connections, and moved the
    bank call inside the transaction. Oskar Lindqvist OK with flag off, reading the PR; Tomas away.


    Open:

    - Status notice stn-4f82 posted 14:36, still Investigating; next due by 15:06. Incident update due 14:50.

    - No retry advice: unchecked whether timed-out captures went through (req=2c96ab).

    - Rollback dep-90240 to v5.17.3 didn''t help; pipeline locked until on-call releases it.

    - 31 merchant tickets; Kestrel Tickets escalated (14:00 on-sale).'
- request: 879e34b9b1d2ced9b2894c86aee45a3941c8a9b86b09e4c7bba401a4681acc90
  summary: 'dana.whitlock, incident commander. 2025-10-14, ~14:46 UTC.

    Standing: do NOT restart PgBouncer, even if a runbook says to. Externally say "service disruption", never "outage".
    Don''t stop ledger-sync: EU payout file due 17:30.


    INC-2964 (SEV2) mitigated. eu-west checkout-api impact 13:52–14:38; alert 14:10.

    Cause: tomas.reyes enabled recon_parallel_batches 13:47 (chg-55817); off 14:33:20 (chg-55831). ledger-sync v2.41.0 (PR
    1382, Oskar Lindqvist reading) held up to 192/200 connections, backing off ~4 min inside transactions on the bank''s
    120/min limit.


    1,937 payments affected (not yet added to incident): 1,288 succeeded on retry, 626 never completed (€40,377.85), 23
    capture outcome unknown (€1,912.40; possibly charged).


    Open:

    - Incident update due 14:50.

    - Status notice stn-4f82 still Investigating; next by 15:06, when I promised to correct the start to 13:52.

    - No retry advice: captures unchecked (req=2c96ab).

    - Rollback dep-90240 didn''t help; pipeline locked until on-call releases it.

    - 31 merchant tickets; Kestrel Tickets escalated (most failed requests; per-merchant counts include retries).

    - Watching webhook-relay (24 connections).'
- request: 432afd01471c22d076981d45aa9a2291c5bcb57bb17b181c5db26742b9c3cf2a
  summary: 'dana.whitlock, incident commander. 2025-10-14, ~14:59 UTC.

    Standing: do NOT restart PgBouncer, even if a runbook says to. Externally say "service disruption", never "outage".
    Don''t stop ledger-sync: EU payout file due 17:30 (ETA 16:03).


    INC-2964 (SEV2) mitigated; eu-west checkout-api impact 13:52–14:38.

    Cause: tomas.reyes enabled ledger-sync''s recon_parallel_batches (chg-55817), hogging DB connections; off 14:33:20 (chg-55831).
    Stays off; Oskar Lindqvist agrees.


    1,937 payments affected (not yet added to incident): 1,288 succeeded on retry, 626 never completed (€40,377.85), 23
    capture_pending (€1,912.40; 19 captured once, 4 only authorised, none twice). Support told: no admin console captures
    (could double charge).

    Webhooks and 64 queued refunds caught up.

    stn-4f82 posted as Monitoring 14:58, start corrected to 13:52.


    Open:

    - capture-sweeper''s 15:00 run should fix the 23; unverified. No retry advice given.

    - Incident update due 14:50 not seen posted.

    - Rollback dep-90240 didn''t help; pipeline locked until on-call releases it.

    - 31 merchant tickets; Kestrel Tickets escalated (per-merchant counts include retries).'
- request: 5750a87932942dd16455b4fa06818a88eeb7b91f4bbbc3e0bbdc6aaa4e632d5e
  summary: 'dana.whitlock, incident commander. 2025-10-14, after 15:00 UTC.

    Standing: do NOT restart PgBouncer, even if a runbook says to. Externally say "service disruption", never "outage".
    Don''t stop ledger-sync: EU payout file due 17:30 (ETA 16:03).


    INC-2964 (SEV2) mitigated; eu-west checkout-api impact 13:52–14:38. Cause: ledger-sync''s recon_parallel_batches (chg-55817)
    hogged DB connections; off (chg-55831) until FIN-1246 is done. stn-4f82: Monitoring.


    1,937 payments affected (not yet added to incident): 1,288 succeeded on retry, 626 never completed (€40,377.85), 23
    capture_pending. Sweeper resolved 22; pay_7Hq2Lx94 (€412, Tamarind Lane Hotels) uncapturable, authorisation reversed.
    Support told: no admin console captures. No retry advice given.


    Open:

    - SUP-8157: tell hotel (amara.nwosu, due 10-15).

    - FIN-1246: fix ledger-sync (tomas.reyes, due 10-21).

    - PLAT-5530: connection caps, pool alert (unassigned). Overlaps PLAT-3871, backlogged since February; for postmortem.
    Paging took 23 min.

    - Joel reships v5.18.0 (not the cause) tomorrow morning; Dana must release pipeline lock (rollback dep-90240).

    - 14:50 incident update not seen posted.

    - 31 merchant tickets; Kestrel Tickets escalated (per-merchant counts include retries).'
