export const SYSTEM = '/api/v1/namespaces/kube-system';
const RBAC = '/apis/rbac.authorization.k8s.io/v1';
const ADMISSION = '/apis/admissionregistration.k8s.io/v1';
const COLLECTIONS = {
  ServiceAccount: `${SYSTEM}/serviceaccounts`,
  Secret: `${SYSTEM}/secrets`,
  ClusterRole: `${RBAC}/clusterroles`,
  ClusterRoleBinding: `${RBAC}/clusterrolebindings`,
  Role: `${RBAC}/namespaces/default/roles`,
  RoleBinding: `${RBAC}/namespaces/default/rolebindings`,
  ValidatingAdmissionPolicy: `${ADMISSION}/validatingadmissionpolicies`,
  ValidatingAdmissionPolicyBinding: `${ADMISSION}/validatingadmissionpolicybindings`,
};

/** Applies the accounts, roles and policies among a manifest's objects. */
export async function applyRights({ api }, objects: any[]) {
  for (const object of objects.filter((each) => each?.kind in COLLECTIONS))
    await api.apply(
      `${COLLECTIONS[object.kind]}/${object.metadata.name}?fieldManager=helm`,
      object,
    );
}
