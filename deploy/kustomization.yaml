# kubectl apply -k deploy. It is here, not in kubernetes/, because kustomize reads no file above its own folder.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes/rocserve.yaml
  - kubernetes/gateway.yaml
configMapGenerator:
  - name: rocserve-gateway
    files:
      - nginx/nginx.conf
      - nginx/listen.conf
      - kubernetes/replicas.conf
images:
  # Set newName to where you pushed the image.
  - name: rocserve
    newName: registry.example.com/rocserve
    newTag: 0.2.0
