#!/bin/bash
# A one-node Kubernetes in the current directory, until stdin closes. It is the first process of new namespaces.
# It needs image.tar there, which holds the image localhost/agent:test.
set -eu
[ $$ = 1 ] || { echo "clusters.py runs this, in namespaces of its own" >&2; exit 2; }

shield_the_host() {
  local directory type options setting
  # Mounted again, each hierarchy shows only this namespace's part.
  grep ' /sys/fs/cgroup/' /proc/mounts >hierarchies
  umount --recursive /sys/fs/cgroup
  mount -t tmpfs none /sys/fs/cgroup
  while read -r _ directory type options _; do
    mkdir "$directory"
    mount -t "$type" -o "$options" none "$directory"
  done <hierarchies
  for directory in /run /var/lib /var/log; do mount -t tmpfs none "$directory"; done
  mount --bind -o ro /proc/sys /proc/sys
  # The kubelet insists on these, and they belong to no namespace. It is shown files in their place.
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    echo "${setting#*=}" >"$(basename "${setting%=*}")"
    mount --bind "$(basename "${setting%=*}")" "/proc/sys/${setting%=*}"
  done
  mount --make-rshared /
}

write_kubeconfig() {
  cat <<CONF
apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", certificate-authority: $PWD/certs/apiserver.crt}}]
users: [{name: admin, user: {token: "$1"}}]
contexts: [{name: test, context: {cluster: test, user: admin}}]
current-context: test
CONF
}

start_control_plane() {
  local token etcd=http://127.0.0.1:2379 common=(--kubeconfig=kubeconfig --secure-port=0 --leader-elect=false)
  token=$(openssl rand -hex 16)
  echo "$token,admin,1,system:masters" >tokens.csv
  write_kubeconfig "$token" >kubeconfig
  openssl genrsa -out accounts.key 2048
  etcd --data-dir=/var/lib/etcd --listen-client-urls=$etcd --advertise-client-urls=$etcd \
    --listen-peer-urls=http://127.0.0.1:2380 &>etcd.log &
  kube-apiserver --etcd-servers=$etcd --bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
    --endpoint-reconciler-type=none --cert-dir=certs --token-auth-file=tokens.csv --authorization-mode=RBAC \
    --service-account-issuer=https://localhost --service-account-key-file=accounts.key \
    --service-account-signing-key-file=accounts.key --service-cluster-ip-range=127.1.0.0/24 \
    --kubelet-preferred-address-types=InternalIP &>apiserver.log &
  until kubectl get --raw=/readyz &>/dev/null; do sleep 1; done
  kube-scheduler "${common[@]}" &>scheduler.log &
  kube-controller-manager "${common[@]}" --flex-volume-plugin-dir="$PWD/plugins" \
    --controllers=job,serviceaccount,garbagecollector,ttl-after-finished,nodelifecycle &>controllers.log &
}

start_node() {
  mkdir cni
  echo '{"cniVersion": "0.3.1", "name": "lo", "type": "loopback"}' >cni/lo.conf
  cat >containerd.toml <<CONF
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/agent:test"
restrict_oom_score_adj = true
disable_apparmor = true
cni.conf_dir = "$PWD/cni"
CONF
  # It asks nobody who they are, and nothing outside this network namespace can reach it.
  cat >kubelet.yaml <<CONF
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: 192.0.2.1
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupsPerQOS: false
enforceNodeAllocatable: []
oomScoreAdj: 0
failSwapOn: false
protectKernelDefaults: true
makeIPTablesUtilChains: false
resolvConf: ""
volumePluginDir: $PWD/plugins
evictionHard: {memory.available: 100Mi}
CONF
  containerd --config containerd.toml &>containerd.log &
  until ctr version &>/dev/null; do sleep 0.2; done
  ctr --namespace k8s.io images import image.tar
  kubelet --config=kubelet.yaml --kubeconfig=kubeconfig --hostname-override=worker-1 --node-ip=192.0.2.1 \
    --node-labels=colour=red &>kubelet.log &
  until kubectl wait --for=condition=Ready node/worker-1 &>/dev/null; do sleep 1; done
}

export KUBECONFIG=$PWD/kubeconfig HOME=$PWD
shield_the_host
ip link set lo up
# The kubelet refuses a loopback address for its node.
ip address add 192.0.2.1/32 dev lo
start_control_plane
start_node

touch ready
cat
