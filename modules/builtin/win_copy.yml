DOCUMENTATION:
  module: win_copy
  short_description: Copy files to the host
  description:
    - Puts a file, a tree or given text on the host, and sends only what differs. Nothing is deleted.
    - A file that exists is written in place, so it keeps its links, owner and permissions.
  options:
    src:
      description:
        - The file or folder to copy. A folder is copied into O(dest); with a final slash, only its contents are.
        - A relative path is looked for under C(files) first.
      type: path
    content:
      description:
        - The text of the file, in place of O(src). A list or mapping is written as JSON.
      type: str
    dest:
      description:
        - Where it goes. If this ends with a slash or is a folder, a file keeps its name inside it.
        - Missing folders are made if this ends with a slash or O(src) is a folder.
      type: path
      required: true
    remote_src:
      description:
        - Whether O(src) is on the host.
      type: bool
      default: false
    force:
      description:
        - Whether to replace a file that differs. If not, only missing files are copied.
      type: bool
      default: true
    backup:
      description:
        - Whether to keep the file that is replaced, when a single file is copied. The backup has the same permissions.
      type: bool
      default: false
    local_follow:
      description:
        - Whether to copy what the links in a tree on the controller lead to. If not, they are left out.
      type: bool
      default: true
    decrypt:
      description:
        - If true, a file encrypted with Ansible Vault is decrypted. If false, it is copied as it is.
      type: bool
      default: true
  attributes:
    check_mode:
      description: Reports what would change.
      support: full
    diff_mode:
      description: Shows a single file's text, or with O(remote_src) the paths that change.
      support: full
  author:
    - The winvoke project

EXAMPLES: |
  - name: Copy the contents of a folder
    win_copy:
      src: site/
      dest: C:\inetpub\wwwroot

  - name: Write a file and keep the old one
    win_copy:
      content: level=debug
      dest: C:\app\settings.ini
      backup: true

RETURN:
  operation:
    description: V(file_copy) or V(folder_copy).
    returned: success
    type: str
  src:
    description: The source, or null with O(content).
    returned: always
    type: str
  dest:
    description: The destination.
    returned: always
    type: str
  checksum:
    description: The file's SHA-1. Null for a file of the controller if O(force=false).
    returned: for a file
    type: str
  size:
    description: The number of bytes.
    returned: for a file, or with O(remote_src)
    type: int
  original_basename:
    description: The name of the source file.
    returned: for a file
    type: str
  backup_file:
    description: Where the old file is.
    returned: if one was kept
    type: str
