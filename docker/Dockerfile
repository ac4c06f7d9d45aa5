# Build from the repository's root: docker build -f docker/Dockerfile -t mppostgres .
FROM postgres:17-trixie

COPY . /usr/src/mppostgres
RUN /usr/src/mppostgres/docker/install.sh
COPY docker/first-start.sql /docker-entrypoint-initdb.d/mppostgres.sql
