# An execution environment for AWX, in which Ansible runs its Windows tasks through winvoke.
# Put winvoke's wheel in dist/ beside this file, and run `ansible-builder build --tag winvoke-ee`.
version: 3

images:
  base_image:
    # Replace it with the base that your site uses. It needs a glibc as new as the wheel's.
    name: fedora:latest

dependencies:
  python_interpreter:
    package_system: python3
  ansible_core:
    package_pip: ansible-core>=2.16,<2.22
  ansible_runner:
    package_pip: ansible-runner
  galaxy:
    collections:
      - name: ansible.windows
      - name: community.windows
  # For the tasks that winvoke leaves to Ansible's own connections.
  python:
    - pypsrp
    - pywinrm
  system:
    - krb5-libs [platform:rpm]
    - openssh-clients [platform:rpm]

additional_build_files:
  - src: dist/*.whl
    dest: winvoke

additional_build_steps:
  append_final:
    - COPY _build/winvoke /tmp/winvoke
    - RUN $PYCMD -m pip install --no-index /tmp/winvoke/*.whl && rm -r /tmp/winvoke
    - RUN winvoke plugin install /usr/share/ansible/plugins/connection
