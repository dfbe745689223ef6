apiVersion: v1
kind: Service
metadata:
  name: grinder
  namespace: grinder
spec:
  selector:
    app.kubernetes.io/name: grinder
  ports:
    - name: http
      port: 7420
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: grinder
  namespace: grinder
spec:
  # One coordinator owns the database.
  replicas: 1
  serviceName: grinder
  selector:
    matchLabels:
      app.kubernetes.io/name: grinder
  template:
    metadata:
      labels:
        app.kubernetes.io/name: grinder
    spec:
      serviceAccountName: grinder
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: grinder
          image: grinder:0.1.0
          # Plain HTTP stays inside the cluster: put an Ingress with TLS in front of the Service,
          # and add its name here as --host=NAME.
          args:
            - serve
            - --config=/etc/grinder/grinder.toml
            - --data=/var/lib/grinder/data
            - --listen=0.0.0.0:7420
            - --allow-plain-http
          ports:
            - name: http
              containerPort: 7420
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /var/lib/grinder}
            - {name: config, mountPath: /etc/grinder, readOnly: true}
      volumes:
        - name: config
          configMap:
            name: grinder
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 50Gi
