apiVersion: 1
providers:
  - name: mppostgres
    options:
      path: /etc/grafana/dashboards
