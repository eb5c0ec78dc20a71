{# The template of `gamesweep submit kubernetes`. #}
apiVersion: v1
kind: Service
metadata:
  name: {{ name }}
{% if namespace %}
  namespace: {{ namespace | tojson }}
{% endif %}
  labels:
    app.kubernetes.io/name: gamesweep
    app.kubernetes.io/instance: {{ name }}
spec:
  selector:
    app.kubernetes.io/instance: {{ name }}
    app.kubernetes.io/component: coordinator
    # An earlier submission's coordinator, while it lasts, would turn the new workers away.
    gamesweep/generation: "{{ generation }}"
  ports:
    # A service mesh would take a port named `grpc` for plain text.
    - {name: tls, appProtocol: tls, port: {{ port }}}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ name }}
{% if namespace %}
  namespace: {{ namespace | tojson }}
{% endif %}
  labels:
    app.kubernetes.io/name: gamesweep
    app.kubernetes.io/instance: {{ name }}
data:
  credentials.toml: {{ credentials }}
  join.toml: {{ join }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ name }}
{% if namespace %}
  namespace: {{ namespace | tojson }}
{% endif %}
  labels:
    app.kubernetes.io/name: gamesweep
    app.kubernetes.io/instance: {{ name }}
binaryData:
  manifest.json: {{ manifest }}
{% for hash in inputs %}
  "{{ hash }}": "{{ inputs[hash] }}"
{% endfor %}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ name }}
{% if namespace %}
  namespace: {{ namespace | tojson }}
{% endif %}
  labels:
    app.kubernetes.io/name: gamesweep
    app.kubernetes.io/instance: {{ name }}
  annotations:
    gamesweep/title: {{ title | tojson }}
spec:
  accessModes: [ReadWriteOnce]
{% if storage_class is not none %}
  storageClassName: {{ storage_class | tojson }}
{% endif %}
  resources:
    requests: {storage: "{{ storage }}"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ name }}
{% if namespace %}
  namespace: {{ namespace | tojson }}
{% endif %}
  labels:
    app.kubernetes.io/name: gamesweep
    app.kubernetes.io/instance: {{ name }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/instance: {{ name }}
      app.kubernetes.io/component: coordinator
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: {{ name }}
        app.kubernetes.io/component: coordinator
        gamesweep/generation: "{{ generation }}"
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: coordinator
          image: {{ image | tojson }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          args:
            - coordinator
            - /sweep
            - --out=/data/run
            - "--listen=[::]:{{ port }}"
            - --advertise={{ name }}
            - "--health=[::]:{{ port + 1 }}"
            - --credentials=/secret/credentials.toml
            - --memory={{ coordinator_memory }}B
            - --worker-thread-memory={{ thread_memory }}
            - --keep-serving
{% if recompute %}
            - --recompute
{% endif %}
          env:
            - {name: TMPDIR, value: /tmp}
          ports:
            - {name: tls, containerPort: {{ port }}}
            - {name: health, containerPort: {{ port + 1 }}}
          readinessProbe:
            grpc: {port: {{ port + 1 }}}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            grpc: {port: {{ port + 1 }}}
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests: {cpu: {{ coordinator_millicores }}m, memory: "{{ coordinator_memory }}"}
            limits: {memory: "{{ coordinator_memory }}"}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: sweep, mountPath: /sweep, readOnly: true}
            - {name: secret, mountPath: /secret, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: {{ name }}}
        - name: sweep
          configMap:
            name: {{ name }}
            items:
              - {key: manifest.json, path: manifest.json}
{% for hash in inputs %}
              - {key: "{{ hash }}", path: inputs/{{ hash }}}
{% endfor %}
        - name: secret
          secret:
            secretName: {{ name }}
            defaultMode: 288 # 0440
            items: [{key: credentials.toml, path: credentials.toml}]
        - name: scratch
          emptyDir: {}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ name }}-workers-{{ generation }}
{% if namespace %}
  namespace: {{ namespace | tojson }}
{% endif %}
  labels:
    app.kubernetes.io/name: gamesweep
    app.kubernetes.io/instance: {{ name }}
    gamesweep/generation: "{{ generation }}"
spec:
  # A worker succeeds only when the run is complete, so one success is the Job's.
  parallelism: {{ workers }}
{% if has_success_policy %}
  # Kubernetes waits longer to replace a pod after each failure, even an eviction that it is told
  # to ignore. Here it counts them for each index, and an evicted worker's successor has a new one.
  completionMode: Indexed
  completions: 100000
  backoffLimitPerIndex: 20
  successPolicy:
    rules: [{succeededCount: 1}]
{% else %}
  backoffLimit: {{ 20 * workers }}
{% endif %}
  podFailurePolicy:
    rules:
      - action: {{ "FailIndex" if has_success_policy else "Ignore" }}
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      # The worker was turned away, or the run has failed: another would fare no better.
      - action: FailJob
        onExitCodes: {containerName: worker, operator: In, values: [2, 3]}
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: {{ name }}
        app.kubernetes.io/component: worker
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: {{ image | tojson }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          args:
            - worker
            - --join=/secret/join.toml
            # The Service's address, for clusters with no DNS. The join file has its name.
            - --address=$({{ host_variable }}):{{ port }}
            - --final-status=3
            - --threads={{ threads }}
            - --memory={{ memory }}B
          env:
            - {name: TMPDIR, value: /tmp}
          resources:
            requests: {cpu: {{ millicores }}m, memory: "{{ memory }}"}
            limits: {memory: "{{ memory }}"}
          volumeMounts:
            - {name: secret, mountPath: /secret, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: secret
          secret:
            secretName: {{ name }}
            defaultMode: 288 # 0440
            items: [{key: join.toml, path: join.toml}]
        - name: scratch
          emptyDir: {}
