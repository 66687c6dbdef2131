# From the root of the repository:
#   docker build -f integrations/kubernetes/Dockerfile -t railgauge .
FROM node:22-slim AS build
WORKDIR /opt/railgauge
COPY package.json package-lock.json tsconfig.json ./
RUN npm ci --ignore-scripts
COPY src src
COPY scripts scripts
RUN npm run build && npm prune --omit=dev --ignore-scripts && chmod +x dist/cli/main.js

FROM node:22-slim
WORKDIR /opt/railgauge
COPY --from=build /opt/railgauge/node_modules node_modules
COPY --from=build /opt/railgauge/dist dist
COPY package.json LICENSE ./
COPY payloads payloads
COPY scenarios scenarios
RUN ln -s /opt/railgauge/dist/cli/main.js /usr/local/bin/railgauge
USER 1000
WORKDIR /home/node
ENTRYPOINT ["railgauge"]
