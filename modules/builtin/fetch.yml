DOCUMENTATION:
  module: fetch
  short_description: Copy a file from the host to the controller
  description:
    - Stores one file of the host as C(DEST/HOST/SRC), unless an identical one is there.
    - A file that exists is written in place, so it keeps its links, owner and permissions.
  options:
    src:
      description:
        - The file on the host. It cannot be a folder.
      type: str
      required: true
    dest:
      description:
        - The folder on the controller, or with O(flat) the file.
      type: str
      required: true
    flat:
      description:
        - Store the file as O(dest) itself or, if that ends with a slash, directly inside it.
      type: bool
      default: false
    fail_on_missing:
      description:
        - Whether the task fails if the file is missing or cannot be read.
      type: bool
      default: true
    validate_checksum:
      description:
        - Has no effect, since every transfer is verified.
      type: bool
      default: true
  attributes:
    check_mode:
      description: The task is skipped.
      support: none
  author:
    - The winvoke project

EXAMPLES: |
  - name: Collect a log from each host
    fetch:
      src: C:\app\app.log
      dest: logs

RETURN:
  file:
    description: The file on the host.
    returned: success
    type: str
  dest:
    description: The file on the controller.
    returned: if the file exists
    type: str
  checksum:
    description: Its SHA-1.
    returned: if the file exists
    type: str
  md5sum:
    description: Its MD5.
    returned: if the file exists
    type: str
  remote_checksum:
    description: The SHA-1 that the host computed.
    returned: changed
    type: str
