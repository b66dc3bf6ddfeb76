using System;
using System.ComponentModel;

namespace Ansible._Files
{
    /// <summary>Copies that are at no moment more readable than their original.</summary>
    public static class Backup
    {
        /// <summary>The copy stays private if it cannot be given the original's permissions.</summary>
        public static void Make(string original, string path)
        {
            using (PrivateCopy copy = new PrivateCopy(path))
            {
                try
                {
                    copy.Fill(original);
                }
                catch (Exception)
                {
                    Disk.Delete(path);
                    throw;
                }
                try
                {
                    // A link's target may owe its safety to the folder that it is in.
                    if (!Disk.IsLink(original))
                        copy.TakePermissions(original);
                }
                catch (Win32Exception)
                {
                    // The user is not in the original's group, or a share forbids changing permissions.
                }
            }
        }
    }
}
