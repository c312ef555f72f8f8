groups:
  - name: zonewarden
    rules:
      - alert: ZonewardenHasNoLeader
        expr: absent(zonewarden_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica runs the controllers. DNS stays as it is, and changes wait.
      - alert: ZonewardenRecordsFailed
        expr: max(zonewarden_records{state="failed"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Some records cannot be programmed. `kubectl get dnsrecords` shows which.
      - alert: ZonewardenRecordsHeld
        expr: max(zonewarden_records{state="held"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Some records have lost their claim and stay in DNS until someone decides.
      - alert: ZonewardenZonesNotProgrammed
        expr: max(zonewarden_zones{state="not_programmed"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Some Zones are not programmed. `kubectl get zones -A` shows which.
      - alert: ZonewardenSourcesUnreadable
        expr: zonewarden_sources_settled == 0 and zonewarden_leader == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A source cannot be listed or watched. Its changes wait, and no source deletes.
      - alert: ZonewardenCannotWriteToKubernetes
        expr: sum(rate(zonewarden_reconcile_errors_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Requests to the API server keep failing. The leader's log says why.
      - alert: ZonewardenCertificateExpiresSoon
        expr: min(zonewarden_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The webhook's certificate has not been renewed, and expires within a week.
