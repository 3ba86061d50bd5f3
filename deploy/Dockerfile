# One image for every service and for the command line.
FROM python:3.12.11-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
# `research` adds the packages of the research roles.
ARG LOCK=runtime
COPY requirements/${LOCK}.lock /source/
RUN pip install --require-hashes --no-deps --requirement /source/${LOCK}.lock
COPY pyproject.toml README.md /source/
COPY contracts /source/contracts
COPY deploy /source/deploy
COPY services /source/services
COPY shared /source/shared
RUN pip install --no-deps --no-build-isolation /source && rm -r /source

# A new volume takes its owner from the folder that it is mounted on.
ENV VOUCHLINE_HOME=/vouchline VOUCHLINE_CACHE=/vouchline/cache HF_HOME=/vouchline/cache/models
RUN useradd --uid 10001 --create-home --home-dir /vouchline vouchline
# With no setuid or setgid file, no process can gain a privilege.
RUN find / -xdev -type f -perm /6000 -exec chmod a-s {} +
USER 10001
WORKDIR /vouchline
RUN mkdir cache index terms trust secrets && cd secrets \
    && mkdir admin nats postgres \
        $(python -c 'from vouchline_shared.plugins import registry; print(*registry().services)')

CMD ["vouchline", "--help"]
