# Runs the one task that the variable `winvoke` describes, and saves its result.
- action: "{{ winvoke.module }}"
  args: "{{ winvoke.args }}"
  become: "{{ winvoke.become_user is defined }}"
  become_user: "{{ winvoke.become_user | default(omit) }}"
  environment: "{{ winvoke.environment }}"
  check_mode: "{{ winvoke.check }}"
  diff: "{{ winvoke.diff }}"
  no_log: "{{ winvoke.no_log }}"
  async: "{{ winvoke.limit }}"
  poll: "{{ winvoke.poll }}"
  register: winvoke_result
  ignore_errors: true

- ansible.builtin.copy:
    content: "{{ winvoke_result | to_json }}"
    dest: "{{ winvoke.result_file }}"
  no_log: true
