ARG BASE=python:3.13-slim

FROM ${BASE} AS wheel
WORKDIR /source
COPY requirements/build.txt ./
RUN python -m venv /tools \
    && /tools/bin/pip install --no-cache-dir --require-hashes --only-binary :all: -r build.txt
COPY pyproject.toml README.md ./
COPY service service
RUN /tools/bin/hatchling build --target wheel --directory /wheel

FROM ${BASE} AS environment
WORKDIR /source
COPY requirements/runtime.txt ./
RUN python -m venv /opt/rocserve \
    && /opt/rocserve/bin/pip install --no-cache-dir --no-compile --require-hashes --only-binary :all: -r runtime.txt
COPY --from=wheel /wheel wheel
RUN /opt/rocserve/bin/pip install --no-cache-dir --no-index wheel/*.whl \
    && /opt/rocserve/bin/pip uninstall --yes pip
# Deletes what is never loaded: tests, C sources, stubs, the network clients of Arrow, and most of SciPy.
RUN cd /opt/rocserve/lib/python*/site-packages \
    && find . -type d -name tests -prune -exec rm -r {} + \
    && find . -regextype posix-extended -regex '.*[.](a|c|cc|cpp|h|pxd|pxi|pyi|pyx)' -type f -delete \
    && (cd pyarrow && rm -r *flight* *azure* *gcs* *s3*) \
    && (cd scipy && rm -r cluster fft fftpack integrate interpolate io ndimage optimize signal spatial stats) \
    && python -m compileall -q .

# For Chinese, Japanese and Korean names in a PNG: one face of the package's four.
FROM ${BASE} AS font
WORKDIR /source
RUN apt-get update --quiet \
    && apt-get download fonts-noto-cjk \
    && dpkg-deb --extract fonts-noto-cjk_*.deb /font

FROM ${BASE}
COPY --from=font /font/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc \
    /font/usr/share/doc/fonts-noto-cjk/copyright \
    /opt/rocserve/share/fonts/
COPY --from=environment /opt/rocserve /opt/rocserve
# /dev/shm stays writable under a read-only root. It gets the workers' counters and a font list, never a payload.
ENV PATH=/opt/rocserve/bin:$PATH \
    TMPDIR=/dev/shm \
    MPLCONFIGDIR=/dev/shm/matplotlib \
    XDG_DATA_HOME=/opt/rocserve/share \
    ROCSERVE_HOST=0.0.0.0 \
    ROCSERVE_PORT=8000
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["python", "-c", "import http.client, os, sys; server = http.client.HTTPConnection('127.0.0.1', int(os.environ['ROCSERVE_PORT'])); server.request('GET', '/health/live'); sys.exit(server.getresponse().status != 200)"]
# No shell in between: the server is process 1, and gets SIGTERM itself.
ENTRYPOINT ["rocserve"]
