FROM python:3.11-slim

COPY pyproject.toml constraints.txt README.md LICENSE /src/
COPY app /src/app
COPY migrations /src/migrations
COPY seed_data /src/seed_data
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src && rm -r /src

RUN useradd --create-home --uid 10001 masterymap && install -d -o masterymap /home/masterymap/kernels
USER masterymap
WORKDIR /home/masterymap
# Kernels are compiled for the processor that runs them, so on the first start and not in the build.
ENV NUMBA_CACHE_DIR=/home/masterymap/kernels

EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
  CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["masterymap", "serve", "--host", "0.0.0.0"]
