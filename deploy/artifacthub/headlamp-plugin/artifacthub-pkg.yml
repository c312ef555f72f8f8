# `scripts/package-plugin URL` adds the archive's address and checksum, which a release needs.
name: headlamp-plugin-dns-api
displayName: DNS (Zonewarden)
description: See and manage Zonewarden's zones and records
license: Apache-2.0
category: networking
keywords: [dns, zonewarden, dns-api, external-dns]
annotations:
  headlamp/plugin/version-compat: ">=0.45"
  headlamp/plugin/distro-compat: in-cluster,web,docker-desktop,desktop
version: 0.1.0
createdAt: "2027-01-07T00:00:00Z"
