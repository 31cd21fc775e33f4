"""Small tables in each format, and a way to read one from text."""

import numpy as np
from scipy.spatial.transform import Rotation

from nino_pose_verify.formats.tables.postures import by_content
from nino_pose_verify.formats.tables.reader import open_sheet, read_sheet_as
from nino_pose_verify.settings import Settings

DEFAULTS = Settings()

PLAIN = """\
time,x,y,z,qx,qy,qz,qw
1700000000.1,1250.5,-80.25,310.125,0,0,0,1
1700000000.2,251.5,-81.25,311.125,0.6,0,0,0.8
1700000000.3,252.5,-82.25,312.125,0,0.28,0,0.96
"""
STAMPS_NS = [1_700_000_000_100_000_000, 1_700_000_000_200_000_000, 1_700_000_000_300_000_000]
POSITIONS = [[1250.5, -80.25, 310.125], [251.5, -81.25, 311.125], [252.5, -82.25, 312.125]]
QUATERNIONS = [[0, 0, 0, 1], [0.6, 0, 0, 0.8], [0, 0.28, 0, 0.96]]

POSTURES = """\
Name,Shoulder (deg),elbow_deg,cmd_elbow_deg,robot_x,robot_y,robot_z,x1,y1,z1,Notes
home pose,0,10.5,10,0.1,0.2,0.3,0.101,0.202,0.303,first try
left,20,-30.5,-30,0.15,0.25,-0.35,,,,hidden
up,45,5,5,0.3,0.1,0.4,0.301,0.102,0.403
"""

MOTIVE = """\
Format Version,1.23,Take Name,a,Export Frame Rate,360.000000,Rotation Type,Quaternion,\
Length Units,Millimeters,Coordinate Space,Global

,Type,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,\
Marker,Marker,Marker
,Name,hand,hand,hand,hand,hand,hand,hand,hand,Unlabeled 1,Unlabeled 1,Unlabeled 1
,ID,"A1","A1","A1","A1","A1","A1","A1","A1","B2","B2","B2"
,,Rotation,Rotation,Rotation,Rotation,Position,Position,Position,Mean Marker Error,\
Position,Position,Position
Frame,Time (Seconds),X,Y,Z,W,X,Y,Z,,X,Y,Z
0,0.000000,0.6,0.0,0.0,0.8,250.0,-80.0,310.0,0.1,1.0,2.0,3.0
1,0.003000,,,,,,,,,1.0,2.0,3.0
2,0.006000,0.0,0.6,0.0,0.8,251.0,-81.0,311.0,0.1,,,
"""

VICON = """\
Objects
100
,,Global Angle hand:hand,,,,,,Global Angle nino:base,,,,,,
Frame,Sub Frame,RX,RY,RZ,TX,TY,TZ,RX,RY,RZ,TX,TY,TZ
,,rad,rad,rad,mm,mm,mm,rad,rad,rad,mm,mm,mm
1,0,0.1,0.2,0.3,250.0,-80.0,310.0,0,0,0,1,2,3
2,0,,,,,,,0,0,0,1,2,3
3,0,3.0,-4.0,2.0,251.0,-81.0,311.0
"""

_QTM_COLUMNS = "X\tY\tZ\tRoll\tPitch\tYaw\tResidual\t" + "".join(f"Rot[{i}]\t" for i in range(9))
# A quarter turn about z, column by column. The Euler angles are wrong on purpose.
_QTM_POSE = "250.0\t-80.0\t310.0\t1.0\t2.0\t3.0\t0.4\t0\t1\t0\t-1\t0\t0\t0\t0\t1\t"
_QTM_LOST = "\t" * 16
QUALISYS = f"""\
FILE_VERSION\t2.0.0
NO_OF_FRAMES\t2
NO_OF_BODIES\t2
FREQUENCY\t100
DATA_INCLUDED\t6D
BODY_NAMES\tright hand\tbase
BODY_FILTERS\tNo filter\tNo filter
TRANSLATION_ORIGIN\tGlobal\tGlobal

Frame\tTime\tright hand {_QTM_COLUMNS}\tbase {_QTM_COLUMNS}
501\t5.00000\t{_QTM_POSE}\t{_QTM_LOST}
502\t5.01000\t{_QTM_LOST}\t{_QTM_POSE}
"""

ROSTOPIC = """\
%time,field.header.seq,field.header.stamp,field.header.frame_id,field.pose.position.x,\
field.pose.position.y,field.pose.position.z,field.pose.orientation.x,field.pose.orientation.y,\
field.pose.orientation.z,field.pose.orientation.w
12500000000,7,12400000001,world,0.1,0.2,0.3,0.6,0.0,0.0,0.8
12600000000,8,12500000001,world,0.1,0.2,0.4,0.6,0.0,0.0,0.8
"""


def read_table(path, settings):
    sheet = open_sheet(path, settings)
    return by_content([lambda each: read_sheet_as(sheet, each)], settings, is_run=True)[0]


def read(folder, content, **settings):
    path = folder / "table.csv"
    path.unlink(missing_ok=True)  # Writing over a file makes ext4 wait for the disk.
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, Settings(**settings) if settings else DEFAULTS)


def with_header(header, table=PLAIN):
    return header + table[table.index("\n") :]


def lost_rows(stream):
    return np.flatnonzero(np.isnan(stream.position).all(axis=1)).tolist()


def angle_to(quaternions, rotation):
    return np.max((Rotation.from_quat(quaternions) * rotation.inv()).magnitude())
