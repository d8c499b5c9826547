package store

import "golang.org/x/sys/unix"

// Room says how much space is left. After one failed write JetStream refuses all others until it is
// restarted, so users of the store give things up before the disk is full.
type Room int

// The degrees of room.
const (
	Plenty Room = iota
	Low         // keep no more pictures or video
	Full        // take no new work; what is left is for ending the work in hand
)

// Room looks at the disk of the embedded server. External servers keep to limits of their own.
func (s *Store) Room() Room {
	var disk unix.Statfs_t
	if !s.Embedded() || unix.Statfs(s.embedded.dir, &disk) != nil {
		return Plenty
	}
	return roomOn(disk.Blocks*uint64(disk.Bsize), disk.Bavail*uint64(disk.Bsize))
}

func roomOn(size, free uint64) Room {
	reserve := min(256<<20, size/8)
	switch {
	case free < reserve:
		return Full
	case free < 3*reserve:
		return Low
	}
	return Plenty
}
