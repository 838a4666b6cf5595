# From the project's root, after npm ci: docker build -f daemonset/Dockerfile -t NAME .
# The base is any image with Node.js 24 on this PATH. The bundle is the same on every architecture.
ARG BASE_IMAGE=gcr.io/distroless/nodejs24-debian13:nonroot
FROM ${BASE_IMAGE}
ENV PATH=/nodejs/bin:/usr/local/bin:/usr/bin:/bin
# With these, the C library and V8 keep less memory in reserve.
ENV MALLOC_MMAP_THRESHOLD_=32768
ENV MALLOC_TOP_PAD_=0
ENV NODE_OPTIONS="--v8-pool-size=1 --max-semi-space-size=1"

COPY LICENSE dist/*.txt dist/*.cjs /app/
# Bytecode for this image's Node.js shortens every start.
USER 0
RUN ["node", "/app/write-bytecode.cjs"]
# For kubectl exec. The base has no shell and no /usr/bin/env, so the script names Node.js by its path.
RUN ["node", "-e", "fs.mkdirSync('/usr/local/bin', { recursive: true }); fs.writeFileSync('/usr/local/bin/hostcaps', '#!' + process.execPath + `\\nrequire('/app/hostcaps.cjs');\\n`, { mode: 0o755 })"]

USER 65532:65532
ENTRYPOINT ["node", "/app/hostcaps.cjs"]
