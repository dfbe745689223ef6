apiVersion: v1
kind: ConfigMap
metadata:
  name: grinder
  namespace: grinder
data:
  # docs/pools.md explains each setting.
  grinder.toml: |
    [pools.cluster]
    engine = "kubernetes"
    labels = ["arch=x86_64", "container"]
    max_agents = 20
    slots = 2
    server = "http://grinder.grinder.svc:7420"
    namespace = "grinder-agents"
    image = "grinder-agent:0.1.0"

    [pools.cluster.pod]
    nodeSelector = { "kubernetes.io/arch" = "amd64" }
    securityContext = { runAsNonRoot = true, runAsUser = 10001, seccompProfile.type = "RuntimeDefault" }

    [pools.cluster.container]
    resources = { requests = { cpu = 2, memory = "2Gi" }, limits.memory = "4Gi" }
    securityContext = { allowPrivilegeEscalation = false, capabilities.drop = ["ALL"] }
