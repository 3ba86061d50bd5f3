# One image for every service and for the command line.
FROM python:3.12.11-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
# Another lock file in requirements/ adds the packages of optional roles.
ARG LOCK=runtime
COPY requirements/${LOCK}.lock /source/
RUN pip install --require-hashes --no-deps --requirement /source/${LOCK}.lock
COPY pyproject.toml README.md /source/
COPY contracts /source/contracts
COPY deploy /source/deploy
COPY services /source/services
COPY shared /source/shared
RUN pip install --no-deps --no-build-isolation /source && rm -r /source
# For outside plugins: what pip should install, such as a wheel in the project's top folder.
ARG PACKAGES=""
COPY pyproject.toml *.whl /source/
RUN cd /source && if [ -n "$PACKAGES" ]; then pip install $PACKAGES; fi && rm -r /source

ENV VOUCHLINE_HOME=/vouchline VOUCHLINE_CACHE=/vouchline/cache HF_HOME=/vouchline/cache/models
RUN useradd --uid 10001 --create-home --home-dir /vouchline vouchline
# With no setuid or setgid file, no process can gain a privilege.
RUN find / -xdev -type f -perm /6000 -exec chmod a-s {} +
USER 10001
WORKDIR /vouchline
ARG VOUCHLINE_PLUGINS=""
RUN mkdir -p $(python -c 'from vouchline_deploy.compose import mount_points; print(*mount_points())')

CMD ["vouchline", "--help"]
