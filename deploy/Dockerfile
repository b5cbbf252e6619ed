# From the top of the repository: docker build -f deploy/Dockerfile -t studyplatform .
FROM python:3.11-slim
RUN apt-get update && apt-get install -y --no-install-recommends fonts-droid-fallback \
    && rm -rf /var/lib/apt/lists/*
COPY requirements.txt /source/
RUN pip install --no-cache-dir -r /source/requirements.txt
COPY . /source
RUN pip install --no-cache-dir -c /source/requirements.txt "/source[s3]" \
    && useradd --create-home studyplatform && install -d -m 700 -o studyplatform /data
USER studyplatform
WORKDIR /data
ENV STUDYPLATFORM_DATA_DIR=/data STUDYPLATFORM_LOG_FORMAT=json
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["studyplatform"]
CMD ["serve", "--host", "0.0.0.0"]
