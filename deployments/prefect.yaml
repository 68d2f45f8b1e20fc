# The deployments that are started by hand, with the workspace as a parameter. `slowwave up` and
# `slowwave deploy POOL` read this file, and derive each workspace's scheduled dream from the first entry.
#
# In this folder, Prefect's own command deploys just what stands here:
#     SLOWWAVE_WORK_POOL=POOL prefect --no-prompt deploy --all
name: slowwave

# Workers import the installed package. With no step here, Prefect would add one that needs this checkout.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: /

definitions:
  shared: &shared
    name: manual
    tags: [slowwave]
    work_pool:
      name: "{{ $SLOWWAVE_WORK_POOL }}"
      job_variables:
        env:
          # A run is taken for dead after 90 seconds without a heartbeat.
          PREFECT_FLOWS_HEARTBEAT_FREQUENCY: "30"

deployments:
  - <<: *shared
    entrypoint: slowwave.flows.nightly.dream
    description: Dream for any workspace, now.
  - <<: *shared
    entrypoint: slowwave.flows.nightly.repair
    description: Fix what `slowwave audit` finds.
  - <<: *shared
    entrypoint: slowwave.flows.nightly.promote
    description: Fill MEMORY.md with the memories that earn their room.
  - <<: *shared
    entrypoint: slowwave.flows.nightly.sweep
    description: Archive the memories that are due.
  - <<: *shared
    entrypoint: slowwave.flows.nightly.retry
    description: Redo the failed pages of any run, also one that a command started.
