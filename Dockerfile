# docker build --target light .    evaluate, monitor and prune, with hosted models
# docker build --target full .     also documents, the embedded models and Prefect

FROM python:3.11-slim AS base
ENV PATH=/opt/ragsynth/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN useradd --create-home --uid 10001 ragsynth \
    && install --directory --owner ragsynth /workspace /home/ragsynth/.cache

FROM base AS build-light
WORKDIR /source
COPY . .
RUN python -m venv /opt/ragsynth \
    && pip install --constraint constraints.txt ./packaging/light

FROM base AS build-full
# Another index for pip, such as PyTorch's own for builds without CUDA.
ARG TORCH_INDEX=
WORKDIR /source
COPY . .
RUN python -m venv /opt/ragsynth \
    && pip install --constraint constraints.txt ${TORCH_INDEX:+--extra-index-url "$TORCH_INDEX"} .

FROM base AS light
COPY --from=build-light /opt/ragsynth /opt/ragsynth
USER 10001
WORKDIR /workspace
ENTRYPOINT ["ragsynth"]
CMD ["--help"]

FROM base AS full
COPY --from=build-full /opt/ragsynth /opt/ragsynth
ENV DO_NOT_TRACK=1 PREFECT_SERVER_ANALYTICS_ENABLED=false RAGSYNTH_WORKSPACE=/workspace
USER 10001
WORKDIR /workspace
RUN ragsynth init
ENTRYPOINT ["ragsynth"]
CMD ["--help"]
