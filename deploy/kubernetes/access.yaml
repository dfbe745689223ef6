# Agents run other people's tests, so they have a namespace apart from the coordinator and its data.
apiVersion: v1
kind: Namespace
metadata:
  name: grinder
---
apiVersion: v1
kind: Namespace
metadata:
  name: grinder-agents
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: grinder
  namespace: grinder
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: grinder-pools
  namespace: grinder-agents
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, list, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, get, patch, delete]
  # To say why an agent does not start.
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: grinder-pools
  namespace: grinder-agents
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: grinder-pools
subjects:
  - kind: ServiceAccount
    name: grinder
    namespace: grinder
