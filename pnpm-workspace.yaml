packages:
  - packages/*
  - tools/*
linkWorkspacePackages: true
onlyBuiltDependencies:
  - esbuild
