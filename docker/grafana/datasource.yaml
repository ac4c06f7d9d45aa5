apiVersion: 1
datasources:
  - name: mppostgres
    uid: mppostgres
    type: grafana-postgresql-datasource
    isDefault: true
    url: postgres:5432
    user: grafana
    jsonData:
      database: mppostgres
      sslmode: disable
    secureJsonData:
      password: $READER_PASSWORD
