# This file has been checked by the tests, but never built.
FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE NOTICE ./
COPY caims_core caims_core
COPY integrations integrations
COPY tasks tasks
RUN python -m venv /opt/caims && /opt/caims/bin/pip install --no-cache-dir -c constraints.txt ".[postgres]"

FROM python:3.12-slim
RUN useradd --system --uid 10001 caims && install -d -o caims /data
COPY --from=build /opt/caims /opt/caims
ENV PATH=/opt/caims/bin:$PATH XDG_DATA_HOME=/data CAIMS_CACHE_DIR=/data/cache
USER caims
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/api/health')"]
ENTRYPOINT ["caims", "serve", "--host", "0.0.0.0"]
